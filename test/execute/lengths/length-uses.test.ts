// The answers rest on the positions that V8 gives to stack frames, so each case runs, cold and optimized.
import { describe, expect, it } from 'vitest';
import { lengthUses } from '../../../dist/src/execute/lengths/length-uses.js';

const ANY = undefined;

/** The body of a function of the watched array `q` and a plain one `r`, and the indices that it can learn about. */
const LENGTHS = [
  ['return q.length > 0', [0]],
  ['return box.q.length > 0', [0]],
  ['return box.q?.length !== 0', [0]],
  ['return 0 < q.length', [0]],
  ['return 2 <= q.length', [1]],
  ['return 2 > q.length', [1]],
  ['return 2 >= q.length', [2]],
  ['return q.length >= 2', [1]],
  ['return q.length < 2', [1]],
  ['return q.length <= 2', [2]],
  ['return q.length === 2', [1, 2]],
  ['return q.length >= 0', []],
  ['return !q.length', [0]],
  ['return q.length && r', [0]],
  ['return q.length ? 1 : 2', [0]],
  ['if (q.length) return', [0]],
  ['if (r && q.length) return', [0]],
  ['if (q.length || r) return', [0, 0]],
  ['while (q.length) break', [0]],
  ['while (q.length > 0 && r) break', [0]],
  ['for (; q.length > 0; ) break', [0]],
  ['const some = q.length > 0; return some', [0]],
  ['return ((list) => list.length === 0)(q)', [0]],
  ['return q.length', ANY],
  ['return q.length || 1', ANY],
  ['return r && q.length', ANY],
  ['return q.length < r.length', ANY],
  ['return r.length < q.length', ANY],
  ['const most = 2; return q.length < most', ANY],
  ['return q.length > 0.5', ANY],
  ["return q.length > '1'", ANY],
  ['return q.length - 1 > 0', ANY],
  ['return q.length % 2', ANY],
  ['return r.length > 0 && q.length + 1', ANY],
  ['switch (q.length) { case 1: }', ANY],
  ['const key = "length"; return q[key] > 0', ANY],
  ['const { length } = q; return length > 0', ANY],
  ['const { length } = r.length ? q : q; return length', ANY],
  ['let length; ({ length } = r.length ? q : q); return length', ANY],
  ['return (({ length }) => r.length > 0)(q)', ANY],
  ['return r.length && Math.max.apply(null, q)', ANY],
  ['return r.length && [...q]', ANY],
  ['if (q.at(-1)) return', ANY],
  ['if (q + r.length) return', ANY],
  ['if (Reflect.get(q, "length")) return', ANY],
  ['const rows = [r, r]; while (rows[q.length].length) break', ANY],
  ['const size = () => q.length; Number(size());', ANY],
  ['const use = Number; const held = { get size() { return q.length; } }; use(held.size);', ANY],
  ['[].forEach.call({ get length() { return q.length; } }, String)', ANY],
  ['[].forEach.call(new Proxy({}, { get: () => q.length }), String)', ANY],
  ['return eval("q.length;")', ANY],
];

const PUSHES = [
  ['q.push(1)', []],
  ['box.q.push(r.slice())', []],
  ['box.q?.push(...r)', []],
  ['r && q.push(1)', []],
  ['r ? q.push(1) : r.push(1)', []],
  ['return void q.push(1)', []],
  ['return q.push(1), 0', []],
  ['for (const item of r) q.push(item)', []],
  ['r.forEach((item) => q.push(item))', [0]],
  ['const send = (item) => q.push(item); send(1)', []],
  ['const link = { send(item) { return q.push(item); } }; const post = () => link.send(1); post()', []],
  ['const send = () => q.push(1); (0, send)()', []],
  ['return q.push(1) > 2', [2]],
  ['return q.push(1)', ANY],
  ['const at = q.push(1); return at', ANY],
  ['r.push(q.push(1))', ANY],
  ['r.map((item) => q.push(item))', ANY],
  ['const send = () => q.push(1); const use = Number; use(send());', ANY],
  ['const send = () => q.push(1); box.at = send()', ANY],
  ['const list = { forEach: (visit) => visit() + 1 }; list.forEach(() => q.push(1))', ANY],
  ['const use = Number; const held = { get next() { return q.push(1); } }; use(held.next);', ANY],
  ['(async () => q.push(1))()', ANY],
  ['r.map(q.push, q)', ANY],
];

describe.each([
  ['length', LENGTHS],
  ['push', PUSHES],
])('the use of %s', (operation, cases) => {
  // One script for all, since fetching the text of each would be slow.
  const bodies = new Function(`return [${cases.map(([body]) => `(q, r, box) => { ${body} }`).join(',\n')}]`)();
  let isAsking = true;
  let answers = [];
  const ask = (callee) => isAsking && answers.push(lengthUses(operation, callee));
  function push() {
    ask(push);
    return 1;
  }
  function get(target, key) {
    if (key === 'length' && operation === 'length') ask(get);
    return key === 'push' ? push : target[key];
  }
  const q = new Proxy([1], { get });

  it.each(cases.map(([body, indices], at) => [body, indices, bodies[at]]))('in `%s` is %j', (body, indices, run) => {
    const answerAfter = (runs) => {
      isAsking = false;
      for (let left = runs; left > 0; left--) run(q, [1], { q });
      [isAsking, answers] = [true, []];
      // What the body returns must count as used.
      String(run(q, [1], { q }));
      return new Set(answers.map(String));
    };
    expect(answerAfter(0)).toEqual(new Set([String(indices)]));
    expect(answerAfter(body.includes('eval') ? 0 : 5000)).toEqual(new Set([String(indices)]));
  });
});
