import { request } from 'node:http';
import { expect, test } from 'vitest';
import { extend, formatPlace, parsePlace } from '../../dist/src/explorer/browser/place.js';
import { COUNTER, folder, modelThat } from '../cli/support.js';
import { lateOrderFile } from '../support/late-order.js';
import { explore, NASTY, served } from './support.js';

/** Sends the path and the headers as they are, which `fetch` would not. */
function statusOf(url: string, path: string, headers = {}, body?: string): Promise<number | undefined> {
  return new Promise((resolve, reject) => {
    const method = body === undefined ? 'GET' : 'POST';
    request(url, { path, headers, method }, (response) => resolve(response.destroy().statusCode))
      .on('error', reject)
      .end(body);
  });
}

test('the server answers only its own page, and serves no other files', async () => {
  const { url, run } = await explore({ 'm.ts': COUNTER });
  const { host, origin, port } = new URL(url);
  const view = '{"place":""}';
  expect(host).toMatch(/^127\.0\.0\.1:/);
  expect(await statusOf(url, '/', { host: `localhost:${port}` })).toBe(200);
  expect(await statusOf(url, '/view', { origin }, view)).toBe(200);
  const foreign = [
    ...['example.invalid', `localhost.example.invalid:${port}`].map((name) => ({ host: name })),
    ...['http://example.invalid', 'null', 'http://127.0.0.1:1'].map((name) => ({ origin: name })),
  ];
  for (const headers of foreign) {
    const statuses = [
      statusOf(url, '/', headers),
      statusOf(url, '/status', headers),
      statusOf(url, '/view', headers, view),
    ];
    expect(await Promise.all(statuses)).toEqual([403, 403, 403]);
  }
  for (const path of [
    '/m.ts',
    '/../m.ts',
    '/browser/../markup.js',
    '/browser/%2e%2e/markup.js',
    '/browser/main.d.ts',
  ]) {
    expect([path, await statusOf(url, path)]).toEqual([path, 404]);
  }
  for (const body of ['{', 'null', '{"place":1}', JSON.stringify({ place: 'x'.repeat(5 << 20) })]) {
    expect(await statusOf(url, '/view', {}, body)).toBe(400);
  }
  expect(await run('explore', 'm.ts', '--port', port)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('in use'),
  });
});

test('a step that ends its process costs only that step', async () => {
  const { url } = await served({ 'm.ts': modelThat('if (s.n++ === 8) process.exit(7);') });
  const view = (place: string) => fetch(`${url}view`, { method: 'POST', body: JSON.stringify({ place }) });
  expect(await (await view(`path=${Array(9).fill('go').join('/')}`)).text()).toContain('exit code 7');
  expect(await (await view('path=go')).json()).toMatchObject({ place: 'path=go' });
});

test('a state outside the constraint says so', async () => {
  const { url } = await served({ 'm.ts': modelThat('s.n++;').replace('state:', 'constraint: (s) => s.n < 2, state:') });
  const view = async (place: string) =>
    (await fetch(`${url}view`, { method: 'POST', body: JSON.stringify({ place }) })).text();
  expect(await view('path=go')).not.toContain('Outside the constraint');
  expect(await view('path=go/go')).toContain('Outside the constraint');
});

test('a wrong command line is an error at once', async () => {
  const { json } = folder({ 'm.ts': COUNTER });
  expect((await json('explore', 'gone.ts')).error.message).toContain('does not exist');
  expect((await json('explore', 'm.ts', '--param', 'limt=2')).error.message).toContain('did you mean "limit"');
});

test('a place survives its URL, and keeps the moves ahead only while they are followed', () => {
  const moves = [NASTY, 'a/b:1&c=%(é)'].map((action) => ({ action, picks: [0, 12], chose: 'a,3' }));
  const place = { initial: 2, start: '~1f', moves, at: 1, loop: 0, show: NASTY };
  expect(parsePlace(new URL(`http://localhost/#${formatPlace(place)}`).hash.slice(1))).toEqual(place);
  expect(extend(place, 1, [moves[1]])).toEqual({ ...place, at: 2 });
  expect(extend(place, 0, [moves[1]])).toEqual({ initial: 2, start: '~1f', moves: [moves[1]], at: 1 });
});

test('an address means the same path before and after an order is first observed', async () => {
  const { url } = await served({ 'm.ts': lateOrderFile(1) });
  const view = async (...actions: string[]) => {
    const place = formatPlace({
      initial: 0,
      moves: actions.map((action) => ({ action, picks: [] })),
      at: actions.length,
    });
    const response = await fetch(new URL('/view', url), { method: 'POST', body: JSON.stringify({ place }) });
    const answer = await response.json();
    expect(answer.place).toBe(place);
    return answer.panels.state;
  };
  await view('add c');
  const [backwards, mixed] = await Promise.all([
    view('add c', 'add b', 'add a', 'wait', 'draw', 'use'),
    view('add b', 'add c', 'add a', 'wait', 'draw', 'use'),
  ]);
  expect(backwards).toContain('cba');
  expect(mixed).toContain('bca');
});

const PAIR = `import { defineModel } from 'everypath';
export default defineModel({
  state: { at: [0, 0] },
  actions: [0, 1].map((i) => ({ name: 'step ' + i, when: (s) => s.at[i] < 3, run: (s) => void s.at[i]++ })),
  symmetry: [['at']],
  strategies: { first: (_, enabled) => enabled.slice(0, 1) },
});`;

test.for([
  [['--symmetry'], { states: 10 }],
  [['--reduction', 'dpor'], { reduction: {} }],
  [['--strategy', 'first'], { states: 7, verdict: 'incomplete' }],
  [['--workers', '2', '--no-cache'], { executions: 20, warnings: [expect.stringContaining('ran on one thread')] }],
  [['--max-states', '5'], { states: 5, verdict: 'incomplete' }],
  [['--symmetry', '--no-cache'], { verdict: 'error' }],
] as const)('with %j, the search is that of check', async ([flags, expected]) => {
  const { url, stop, json } = await explore({ 'm.ts': PAIR }, ...flags, '--json');
  const { body } = await fetch(`${url}status`);
  for await (const event of body.pipeThrough(new TextDecoderStream())) if (event.includes(' s</p>')) break;
  const { stdout } = await stop();
  const { seconds, exitCode, ...checked } = await json('check', 'm.ts', '--all', ...flags);
  expect(checked).toMatchObject(expected);
  expect(JSON.parse(stdout)).toMatchObject(checked);
});
