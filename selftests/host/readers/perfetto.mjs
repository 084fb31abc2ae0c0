// SPDX-License-Identifier: GPL-2.0
//
// node perfetto.mjs ENGINE FILE SQL...: print what Perfetto's trace processor answers.
//
// A row is a line of cells with "|" between them. The engine is the web worker of
// Perfetto's UI, which speaks the TraceProcessorRpc messages of trace_processor.proto.
import fs from "node:fs";
import vm from "node:vm";

const [directory, file, ...queries] = process.argv.slice(2);

const APPEND_TRACE_DATA = 1, FINALIZE_TRACE_DATA = 2, QUERY_STREAMING = 3;
const CELL_NULL = 1, CELL_VARINT = 2, CELL_STRING = 4;

function varint(number) {
	return number < 128 ? [number] : [number & 127 | 128, ...varint(number >>> 7)];
}

function field(id, value) {
	if (typeof value == "number")
		return Buffer.from([...varint(id << 3), ...varint(value)]);
	return Buffer.concat([Buffer.from([...varint(id << 3 | 2), ...varint(value.length)]), value]);
}

function takeVarint(cursor) {
	for (let number = 0n, shift = 0n; ; shift += 7n) {
		const byte = cursor.bytes[cursor.at++];

		number |= BigInt(byte & 127) << shift;
		if (byte < 128)
			return BigInt.asIntN(64, number);
	}
}

// The values of the field id in each of these messages, which have only varints and bytes.
function values(messages, id) {
	const found = [];

	for (const bytes of messages) {
		for (const cursor = { bytes, at: 0 }; cursor.at < bytes.length;) {
			const tag = Number(takeVarint(cursor));
			let value = takeVarint(cursor);

			if ((tag & 7) == 2)
				value = bytes.subarray(cursor.at, cursor.at += Number(value));
			if (tag >> 3 == id)
				found.push(value);
		}
	}
	return found;
}

function refuse(errors) {
	if (errors.some(error => error.length))
		throw new Error(errors.join("\n"));
}

// Give the worker what it expects of a browser, and return a function that sends it a request.
async function start() {
	const replies = [];
	const port = { postMessage: bytes => replies.push(Buffer.from(bytes)) };

	globalThis.self = globalThis;
	globalThis.location = { href: "" };
	globalThis.importScripts = () => {};
	globalThis.XMLHttpRequest = class {
		open(method, name) {
			this.response = fs.readFileSync(`${directory}/${name}`);
		}

		send() {}
	};
	vm.runInThisContext(fs.readFileSync(`${directory}/engine_bundle.js`, "utf8"));
	await new Promise(setImmediate);
	globalThis.onmessage({ data: port });

	return (method, ...args) => {
		port.onmessage({ data: field(1, Buffer.concat([field(2, method), ...args])) });
		const messages = values([Buffer.concat(replies.splice(0))], 1);

		refuse(values(messages, 5));
		return messages;
	};
}

function* cells(batch) {
	const numbers = { bytes: Buffer.concat(values([batch], 2)), at: 0 };
	const strings = Buffer.concat(values([batch], 5)).toString().split("\0");

	for (const type of Buffer.concat(values([batch], 1))) {
		if (type == CELL_VARINT)
			yield takeVarint(numbers);
		else if (type == CELL_STRING)
			yield strings.shift();
		else if (type == CELL_NULL)
			yield "";
		else
			throw new Error("a cell is neither an integer nor text");
	}
}

const request = await start();

refuse(values(values(request(APPEND_TRACE_DATA, field(101, fs.readFileSync(file))), 201), 2));
request(FINALIZE_TRACE_DATA);

for (const sql of queries) {
	const results = values(request(QUERY_STREAMING, field(103, field(1, Buffer.from(sql)))), 203);
	const columns = values(results, 1).length;
	const all = values(results, 3).flatMap(batch => [...cells(batch)]);

	refuse(values(results, 2));
	while (all.length)
		console.log(all.splice(0, columns).join("|"));
}
