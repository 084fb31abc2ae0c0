// SPDX-License-Identifier: GPL-2.0
//
// Zoom and search for the flame graph. flamegraph.c copies this into each one.
// Names come from the trace: they go into textContent, and nowhere else.
"use strict";

const svg = document.documentElement;
const graph = document.getElementById("frames");
const statusLine = document.getElementById("status");
const [layout, symbols, list] = JSON.parse(document.getElementById("data").textContent);
const [WIDTH, MARGIN, TOP, ROW, FONT, PADDING, GLYPH_WIDTH, MIN_WIDTH] = layout;
const HINT = "Click a frame to zoom. Press / to search, and Escape to start over.";

// The list has each frame before its children.
const path = [];
const frames = list.map(([depth, symbol, total, calls, mark = "", ...counts]) => {
	const [left, inferred, untimed, partial] = counts;
	const [name, style] = symbols[symbol];
	const parent = path[depth - 1];
	const start = parent ? parent.next : 0;

	if (parent)
		parent.next += total;
	path[depth] = {
		name, label: name + mark, style, parent, depth, start, next: start,
		total, calls, left, inferred, untimed, partial,
	};
	return path[depth];
});
const root = frames[0];
const drawn = new WeakMap();
let zoomed = root;
let pattern = null;

function add(parent, tag, attributes, text = "", namespace = svg.namespaceURI) {
	const element = parent.appendChild(document.createElementNS(namespace, tag));

	for (const [key, value] of Object.entries(attributes))
		element.setAttribute(key, value);
	element.textContent = text;
	return element;
}

add(svg, "style", {}, `
	#frames g { cursor: pointer }
	#frames g:hover rect { stroke: #000; stroke-width: 1 }
	#frames .above rect { opacity: .45 }
	#frames .match rect { fill: #e879f9 }
	input { box-sizing: border-box; width: 100%; height: 100%; font: 12px sans-serif }`);
const found = add(svg, "text", { id: "found", x: WIDTH - MARGIN, y: TOP - 10, "text-anchor": "end" });
const box = add(svg, "foreignObject", { x: WIDTH - MARGIN - 260, y: 37, width: 260, height: 22 });
const input = add(box, "input", { id: "search", placeholder: "Search (regular expression)" }, "",
		  "http://www.w3.org/1999/xhtml");

function duration(ns) {
	let unit = 0;

	for (; unit < 3 && ns >= 999.5; unit++)
		ns /= 1000;
	return `${ns.toFixed(unit && (ns < 9.995) + (ns < 99.95))} ${["ns", "us", "ms", "s"][unit]}`;
}

function share(ns, whole) {
	const percent = whole.total ? 100 * ns / whole.total : 0;

	return percent && percent < 0.01 ? "under 0.01%" : `${percent.toFixed(2)}%`;
}

function describe(frame) {
	const bound = frame.inferred ? "~" : frame.left || frame.untimed ? ">" : "";
	const parts = [bound + duration(frame.total), `${share(frame.total, root)} of all`];

	for (const key of ["calls", "left", "inferred", "untimed", "partial"]) {
		if (frame[key])
			parts.push(`${frame[key].toLocaleString("en")} ${key}`);
	}
	return `${frame.label}: ${parts.join(", ").replace(/ 1 calls/, " 1 call")}`;
}

function drawFrame(frame, x, width) {
	const room = Math.floor((width - 2 * PADDING) / GLYPH_WIDTH);
	const y = TOP + frame.depth * ROW;
	const group = add(graph, "g", {});
	const label = frame.label;

	drawn.set(group, frame);
	group.classList.toggle("above", frame.depth < zoomed.depth);
	group.classList.toggle("match", matches(frame));
	add(group, "title", {}, describe(frame));
	add(group, "rect", { class: frame.style, x, y, width, height: ROW - 1 });
	if (room >= 4)
		add(group, "text", { x: x + PADDING, y: y + FONT + 2 },
		    label.length > room ? label.slice(0, room - 1) + "\u2026" : label);
}

function matches(frame) {
	return pattern !== null && frame !== root &&
	       (pattern.test(frame.name) || pattern.test(frame.label));
}

// Fill the window's width, and scroll if that makes the graph taller than the window.
function resize(height) {
	svg.setAttribute("viewBox", `0 0 ${WIDTH} ${height}`);
	svg.setAttribute("preserveAspectRatio", "xMidYMin");
	svg.style.width = "100%";
	svg.style.height = `${100 * height / WIDTH}vw`;
}

// Matches count even if they are too narrow to draw, and once if they are nested.
function draw() {
	const full = WIDTH - 2 * MARGIN, scale = full / (zoomed.total || 1);
	let deepest = zoomed.depth, matched = 0, matchedUntil = 0;

	graph.replaceChildren();
	for (let frame = zoomed.parent; frame; frame = frame.parent)
		drawFrame(frame, MARGIN, full);

	for (let i = frames.indexOf(zoomed); i < frames.length; i++) {
		const frame = frames[i];

		if (frame !== zoomed && frame.depth <= zoomed.depth)
			break;
		if (frame.start >= matchedUntil && matches(frame)) {
			matched += frame.total;
			matchedUntil = frame.start + frame.total;
		}
		if (frame.total * scale >= MIN_WIDTH) {
			drawFrame(frame, MARGIN + (frame.start - zoomed.start) * scale,
				  frame.total * scale);
			deepest = Math.max(deepest, frame.depth);
		}
	}
	resize(TOP + (deepest + 1) * ROW + MARGIN);

	if (pattern)
		found.textContent = `Matched ${duration(matched)}, ${share(matched, zoomed)} of ` +
				    (zoomed === root ? "all" : "the zoomed frame");
	else
		found.textContent = input.value ? "Not a regular expression" : "";
	showStatus();
}

function showStatus(frame = zoomed === root ? null : zoomed) {
	statusLine.textContent = frame ? describe(frame) : HINT;
}

function search() {
	try {
		pattern = input.value ? new RegExp(input.value) : null;
	} catch {
		pattern = null;
	}
	draw();
}

input.addEventListener("input", search);

graph.addEventListener("click", event => {
	zoomed = drawn.get(event.target.parentNode) ?? zoomed;
	draw();
});

svg.addEventListener("mouseover", event => showStatus(drawn.get(event.target.parentNode)));

window.addEventListener("keydown", event => {
	if (event.key === "Escape") {
		zoomed = root;
		input.value = "";
		input.blur();
		search();
	} else if (event.key === "/" && event.target !== input) {
		event.preventDefault();
		input.focus();
	}
});

draw();
