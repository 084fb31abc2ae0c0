// SPDX-License-Identifier: GPL-2.0
//
// node chrome.mjs ENGINE FILE: print the call trees that Chrome's DevTools builds.
import fs from "node:fs";

const [directory, file] = process.argv.slice(2);

// The engine expects a browser's DOMRect, which its own script supplies.
await import(`${directory}/analyze-trace.mjs`);
const engine = await import(`${directory}/models/trace/trace.js`);
const processor = engine.Processor.TraceProcessor.createWithAllHandlers();

await processor.parse(JSON.parse(fs.readFileSync(file, "utf8")).traceEvents);

function print(track, node) {
	const { name, ts, dur } = node.entry;

	console.log([track, node.depth, name, Math.round(ts * 1000),
		     Math.round((ts + dur) * 1000)].join("|"));
	node.children.forEach(child => print(track, child));
}

for (const { threads } of processor.traceParsedData.Renderer.processes.values()) {
	for (const thread of threads.values())
		thread.tree?.roots.forEach(root => print(thread.name, root));
}
