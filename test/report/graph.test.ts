import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COUNTER, folder, modelThat, ROOT } from '../cli/support.js';
import { NASTY_MODEL, NASTY_SHOWN, xpath } from '../explorer/support.js';
import { requires } from '../support/requires.js';

const classic = (name: string) => join(ROOT, `models/classic/${name}.ts`);
const total = (items: { count: number }[]) => items.reduce((sum, { count }) => sum + count, 0);

test.each(['mailbox', 'two-phase'])('the graph of %s agrees with check', async (name) => {
  const { run, json } = folder();
  const { states, transitions, depth, terminalStates, violations } = await json('check', classic(name), '--all');
  const graph = JSON.parse(String((await run('graph', classic(name), '--format', 'json')).stdout));
  expect(graph).toMatchObject({ version: 1, states, transitions, depth, terminalStates });
  const terminal = graph.nodes.filter((node) => node.terminal);
  expect([graph.nodes.length, graph.edges.length, terminal.length]).toEqual([states, transitions, terminalStates]);
  expect([...new Set(graph.nodes.flatMap((node) => node.violates))]).toEqual(violations.map((each) => each.invariant));
});

test('grouping accounts for every state and transition', async () => {
  const { json } = folder();
  const group = (fields: string) => json('graph', classic('two-phase'), '--group-by', fields);
  const { nodes, edges, text } = await group('tm, rm.length');
  expect(nodes.map(({ state }) => Object.values(state).join())).toEqual(['undecided,3', 'aborted,3', 'committed,3']);
  expect([total(nodes), total(edges)]).toEqual([288, 1145]);
  expect(text.match(/ -> /g)).toHaveLength(2);
  expect((await group('heard[*]')).nodes).toHaveLength(8);
  expect((await group('rm[0]')).nodes).toHaveLength(4);
  expect((await group('herd')).error.message).toContain('did you mean "heard"');
});

test('an infinite model is refused with advice, or drawn in part', async () => {
  const { json, read } = folder({ 'm.ts': modelThat('s.n++;') });
  expect(await json('graph', 'm.ts')).toMatchObject({
    exitCode: 2,
    error: { message: expect.stringContaining('--group-by') },
  });
  const part = await json('graph', 'm.ts', '--max-depth', '3', '--out', 'new/part.mmd');
  expect(part).toMatchObject({ exitCode: 1, states: 4, violated: ['small'] });
  expect(read('new/part.mmd')).toMatch(/^flowchart.*class s3 violating.*class s3 cut/s);
  expect(await json('graph', 'm.ts', '--max-depth', '2')).toMatchObject({ exitCode: 3, violated: [] });
});

test('a graph of a model that violates something is written, and exits 1', async () => {
  const { json, run, write } = folder({ 'm.ts': COUNTER });
  const words = ['graph', 'm.ts', '--param', 'limit=4'];
  expect(await json(...words)).toMatchObject({ exitCode: 1, verdict: 'violation', violated: ['small'] });
  expect(await run(...words)).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('digraph'),
    stderr: expect.stringContaining('"small" is violated'),
  });
  expect(await json('graph', 'm.ts')).toMatchObject({ exitCode: 0, verdict: 'pass', violated: [] });
  write(
    'never.ts',
    COUNTER.replace('always,', 'sometimes,').replace(
      "always('small', (s) => s.n < 4",
      "sometimes('big', (s) => s.n > 4",
    ),
  );
  expect(await json('graph', 'never.ts')).toMatchObject({ exitCode: 1, violated: ['big'] });
});

test('the model is never overwritten', async () => {
  const { json, read } = folder({ 'm.ts': COUNTER });
  expect((await json('graph', 'm.ts', '--format', 'dot', '--out', 'm.ts')).exitCode).toBe(2);
  expect(read('m.ts')).toBe(COUNTER);
});

test('markup stays text in DOT, SVG and Mermaid', async (context) => {
  requires(context, { xmllint: 'libxml2-utils' });
  const { json } = folder({ 'm.ts': NASTY_MODEL });
  // The SVG is what Graphviz made of the DOT.
  const svg = (await json('graph', 'm.ts', '--format', 'svg')).text;
  expect(await xpath(svg, 'string(//*[@class="edge"]/*[local-name()="text"])')).toContain(NASTY_SHOWN);
  expect(await xpath(svg, 'string((//*[@class="node"])[2])')).toContain(`✗ ${NASTY_SHOWN}`);
  expect(await xpath(svg, 'count(//*[@class="node"] | //*[local-name()="img"])')).toBe('2');

  const [, label] = (await json('graph', 'm.ts', '--format', 'mermaid')).text.match(/^ {2}s0 -->\|"(.*)"\| s1$/m);
  expect(label).not.toMatch(/["<>&|\\\]]/);
  expect(label.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(code))).toContain(NASTY_SHOWN);
});
