import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTraceFile } from '../../dist/src/trace/read.js';
import { restoreParams } from '../../dist/src/trace/saved-params.js';
import { valueToJson } from '../../dist/src/values/json.js';
import { folder } from '../cli/support.js';

const read = (content: string | Buffer) => readTraceFile(join(folder({ 't.json': content }).path, 't.json'));

test.each([
  ['is empty', ''],
  ['is not JSON', '<html>'],
  ['cut off', '{"version":1,"trace":[{"act'],
  ['not an everypath trace', 'null'],
  ['not an everypath trace', '{"name":"a package","version":"1.0.0"}'],
  ['ITF', '{"vars":[],"states":[]}'],
  ['upgrade everypath', '{"version":2,"trace":[]}'],
  ['parms', '{"version":1,"parms":{},"trace":[]}'],
  ['trace[1].action', '{"version":1,"trace":[{"action":"a"},{"action":7}]}'],
  ['nested', `{"version":1,"trace":[{"action":"a","choices":${'['.repeat(1e5)}${']'.repeat(1e5)}}]}`],
])('a bad file is told by "%s"', (message, content) => {
  expect(() => read(content)).toThrow(message);
});

test.each(['utf8', 'utf16le'] as const)('a byte-order mark and CRLF read cleanly in %s', (encoding) => {
  expect(read(Buffer.from('\ufeff\r\n{"version":1,\r\n"trace":[]}\r\n', encoding))).toEqual({ version: 1, trace: [] });
});

test('parameters come back as they were', () => {
  const params = { a: 5n, b: Infinity, c: [new Set([1]), new Map([[1, undefined]])], d: { '#e': null } };
  const saved = Object.fromEntries(Object.entries(params).map(([name, value]) => [name, valueToJson(value)]));
  expect(restoreParams(saved, { a: 0n, b: 0, c: [], d: {} })).toEqual({ params, unknown: [] });
});
