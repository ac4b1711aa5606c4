import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Record } from 'immutable';
import { describe, expect, it } from 'vitest';
import { COUNTER, folder, NEVER_TWO, ROOT } from '../cli/support.js';
import { EAGER, essenceOf, everypath, loaded, TWO_PHASE } from './support.js';

const { always, check, defineModel, loadModel, mutate } = everypath;
const FIRST_LINE = 'everypath checkpoint 2\n';

async function saved() {
  const [model, place] = [await loadModel(TWO_PHASE), folder()];
  await check(model, { checkpoint: place.path, maxDepth: 4 });
  const bytes = readFileSync(join(place.path, 'checkpoint.bin'));
  /** The error for a checkpoint with these bytes, which must be left as they are. */
  const refusal = async (content) => {
    place.write('checkpoint.bin', content);
    const { error } = await check(model, { resume: place.path });
    expect(readFileSync(join(place.path, 'checkpoint.bin')).equals(Buffer.from(content))).toBe(true);
    return error?.message;
  };
  return { model, path: place.path, bytes, refusal };
}

/** Where each section starts, and where the last one ends. */
function boundaries(bytes: Buffer): number[] {
  const found = [FIRST_LINE.length];
  for (let at = found[0]; at < bytes.length; found.push(at)) {
    at += 8 + bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) + 32;
  }
  return found;
}

describe('a checkpoint is refused with the reason', () => {
  it('when it is cut anywhere, or has any byte changed', async () => {
    const { bytes, refusal } = await saved();
    const stride = Math.ceil(bytes.length / 60);
    const places = [...boundaries(bytes).slice(0, -1), ...Array.from({ length: 59 }, (_, n) => n * stride)];
    for (const at of [...places, bytes.length - 1]) {
      expect(await refusal(bytes.subarray(0, at)), `cut at ${at}`).toContain('is damaged');
      expect(await refusal(bytes.with(at, bytes[at] ^ 0x80)), `changed at ${at}`).toContain('is damaged');
    }
  });

  it('when a part is missing or comes twice', async () => {
    const { bytes, refusal } = await saved();
    const starts = boundaries(bytes);
    expect(starts.length).toBeGreaterThan(6);
    for (const [index, start] of starts.slice(0, -2).entries()) {
      const end = starts[index + 1];
      expect(await refusal(Buffer.concat([bytes.subarray(0, start), bytes.subarray(end)]))).toContain('out of place');
      expect(await refusal(Buffer.concat([bytes.subarray(0, end), bytes.subarray(start)]))).toContain('out of place');
    }
  });

  it('when it has another version, is none at all, or is not there', async () => {
    const { model, path, bytes, refusal } = await saved();
    const later = Buffer.concat([Buffer.from(FIRST_LINE.replace('2', '99')), bytes.subarray(FIRST_LINE.length)]);
    expect(await refusal(later)).toContain('has version 99');
    for (const text of ['', '{"version":1}']) expect(await refusal(text)).toContain('does not start as a checkpoint');
    expect((await check(model, { resume: join(path, 'no') })).error.message).toContain('there is no checkpoint in');
    const onFile = await check(model, { checkpoint: join(path, 'checkpoint.bin') });
    expect(onFile.error.message).toContain('cannot keep checkpoints in');
  });

  it('when it is for another model, parameters, plugin or code, though not for other line ends', async () => {
    const source = `import { start } from './start.ts';\n${COUNTER.replace('n: 0', 'n: start')}`;
    const { json, write } = folder({
      'model.ts': source,
      'start.ts': 'export const start = 0;',
      'two.ts': NEVER_TWO,
    });
    await json('check', 'model.ts', '--checkpoint', 'saved', '--max-depth', '1');
    const refusal = async (model, ...flags) =>
      (await json('check', model, '--resume', 'saved', ...flags)).error?.message;
    expect(await refusal(TWO_PHASE)).toContain('is for another model, "counter"');
    expect(await refusal('model.ts', '--param', 'limit=2')).toContain('is for other parameters, {"limit":3}');
    expect(await refusal('model.ts', '--invariant', 'two.ts')).toContain('other invariants');
    write('start.ts', 'export const start = 1 - 1;');
    expect(await refusal('model.ts')).toContain("another version of the model's code");
    write('start.ts', 'export const start = 0;');
    write('model.ts', `\uFEFF${source.replaceAll('\n', '\r\n')}`);
    expect(await refusal('model.ts')).toBeUndefined();
  });

  it('when a model that has no file has other functions, actions or initial states', async () => {
    const { path } = folder();
    const flip = { name: 'flip', run: (s) => Object.assign(s, { n: 1 - s.n }) };
    const model = (changes) => defineModel({ state: { n: 0 }, actions: [flip], ...changes });
    await check(model(), { checkpoint: path });
    const refusal = async (changes) => (await check(model(changes), { resume: path })).error?.message;
    expect(await refusal({ actions: [{ ...flip, run: () => {} }] })).toContain("version of the model's code");
    expect(await refusal({ actions: [{ ...flip, name: 'flop' }] })).toContain('other actions');
    expect(await refusal({ state: { n: 1 } })).toContain('other initial states');
    expect(await refusal({})).toBeUndefined();
  });

  it('by whatever runs another kind of search, or several', async () => {
    const [model, { path }] = [await loadModel(TWO_PHASE), folder()];
    for (const options of [{ checkpoint: path }, { resume: path }]) {
      expect((await mutate(model, options)).error.message).toContain('cannot be used with mutate');
      for (const other of [{ verifyReduction: true }, { reduction: 'dpor' }, { cache: false }]) {
        expect((await check(model, { ...options, ...other })).error.message).toContain('cannot be used with --');
      }
    }
    expect(readdirSync(path)).toEqual([]);
  });
});

describe('a checkpoint', () => {
  it('of version 1 is kept, and its search starts again', async () => {
    const { path } = folder();
    cpSync(join(ROOT, 'test', 'fixtures', 'checkpoint-1'), path, { recursive: true });
    const model = await loadModel(join(path, 'model.mjs'));
    const whole = await check(model, { all: true });
    expect(whole.violations).toHaveLength(2);
    const bytes = readFileSync(join(path, 'checkpoint.bin'));
    expect((await check(await loadModel(TWO_PHASE), { resume: path })).error.message).toContain(
      'another model, "kept"',
    );
    for (const [checkpoint, kept] of [
      [folder().path, path],
      [undefined, join(path, 'earlier-1')],
    ]) {
      const resumed = await check(model, { all: true, resume: path, checkpoint });
      expect(essenceOf(resumed)).toEqual(essenceOf(whole));
      expect(resumed.warnings).toEqual([expect.stringContaining(`started again; the file is kept in ${kept}`)]);
      expect(readFileSync(join(kept, 'checkpoint.bin')).equals(bytes)).toBe(true);
    }
    expect((await check(model, { all: true, resume: path })).warnings).toEqual([]);
  });

  it('of version 2 goes on from its fifth level', async () => {
    const { path } = folder();
    cpSync(join(ROOT, 'test', 'fixtures', 'checkpoint-2'), path, { recursive: true });
    const model = await loadModel(join(path, 'model.mjs'));
    const whole = await check(model, { all: true });
    expect(whole.violations).toHaveLength(3);
    expect(await check(model, { all: true, resume: path, maxDepth: 1 })).toMatchObject({ depth: 5 });
    const resumed = await check(model, { all: true, resume: path });
    expect(essenceOf(resumed)).toEqual(essenceOf(whole));
    expect(resumed.warnings).toEqual(whole.warnings);
  });

  it("gives a Record the factory of the model that resumes, and not an earlier model's", async () => {
    const { path } = folder();
    const model = (Mark = Record({ n: 0 })) =>
      defineModel({
        state: { mark: null },
        actions: [
          {
            name: 'mark',
            run: (s) => {
              s.mark = Mark();
            },
          },
        ],
        invariants: [always('its own', (s) => s.mark === null || s.mark instanceof Mark)],
      });
    await check(model(), { checkpoint: path, maxDepth: 1 });
    expect(await check(model(), { resume: path })).toMatchObject({ verdict: 'pass', states: 2 });
  });

  const late = (field, start, add, observe) => `return defineModel({
    state: { n: 0, ${field}: ${start}, first: '' },
    actions: [
      { name: 'add', when: (s) => s.n < 3, run: (s, step) => { const key = step.choose(['a', 'b', 'c']); ${add}; s.n++; } },
      { name: 'look', when: (s) => s.n === 3, run: (s) => { s.first = ${observe}.join(''); s.n++; } },
    ],
    invariants: [always('not reversed', (s) => s.first !== 'cba')],
  });`;

  it.for(
    Object.entries({
      "a Set's order, observed late": late('set', 'new Set()', 's.set.add(key)', '[...s.set]'),
      "a record's order, observed late": late('keys', '{}', 's.keys[key] = 1', 'Object.keys(s.keys)'),
      sharing: `return defineModel({
        state: { boxes: [{ n: 0 }, { n: 0 }], owner: null },
        actions: [
          { name: 'own', run: (s, step) => { s.owner = s.boxes[step.choose([0, 1])]; s.owner.self = s.owner; } },
          { name: 'add', when: (s) => s.owner?.n < 3, run: (s) => { s.owner.n++; } },
        ],
        invariants: [always('low', (s) => s.boxes[1].n < 3 || s.owner !== s.boxes[0].self)],
      });`,
      'constants and classes': `const MODES = [{ name: 'idle' }, { name: 'idle' }, () => 1];
      class Stack { #items = []; push(item) { this.#items.push(item); } get size() { return this.#items.length; }
        holds(item) { return this.#items.filter((each) => each === item).length; } }
      return defineModel({
        state: { stack: null },
        actions: [{ name: 'push', when: (s) => !(s.stack?.size >= 4), run: (s, step) => (s.stack ??= new Stack()).push(step.choose(MODES)) }],
        invariants: [always('varied', (s) => !(s.stack instanceof Stack) || s.stack.holds(MODES[1]) < 4)],
      });`,
    }),
  )('of a model with %s resumes from every depth', async ([, body]) => {
    const whole = await check(await loaded(body), { all: true });
    expect(whole.verdict).toBe('violation');
    for (const workers of [1, 2]) {
      const { path } = folder();
      const options = { all: true, workers, tuning: EAGER };
      // Each load makes other constants and classes.
      const going = async (more) => check(await loaded(body), { ...options, ...more });
      let result = await going({ checkpoint: path, maxDepth: 1 });
      for (let maxDepth = 2; maxDepth <= whole.depth + 1; maxDepth += workers) {
        expect([result.error, result.warnings.filter((each) => /checkpoint|thread/.test(each))]).toEqual([
          undefined,
          [],
        ]);
        result = await going({ resume: path, maxDepth });
      }
      expect(essenceOf(await going({ resume: path }))).toEqual(essenceOf(whole));
      expect(readdirSync(path)).toEqual(['checkpoint.bin']);
    }
  });

  it('keeps what was learnt of orders, and a search that starts again keeps its own file', async () => {
    const model = await loaded(late('set', 'new Set()', 's.set.add(key)', '[...s.set]'));
    const { path } = folder();
    const first = await check(model, { checkpoint: path, all: true });
    expect([first.warnings.join(), readdirSync(path)]).toEqual([
      expect.not.stringContaining('checkpoint'),
      ['checkpoint.bin'],
    ]);
    // With no time, only a search that need not start again has the answer.
    expect(essenceOf(await check(model, { resume: path, all: true, maxTime: 0 }))).toEqual(essenceOf(first));
  });

  it('of a finished search gives its result again, warnings included', async () => {
    const { path } = folder();
    const actions = [{ name: 'stay', run: () => {} }];
    const model = defineModel({ state: { n: 0 }, actions, invariants: [always('blind', () => true)] });
    const first = await check(model, { checkpoint: path });
    expect(first.warnings).toHaveLength(1);
    expect({ ...(await check(model, { resume: path })), seconds: 0 }).toEqual({ ...first, seconds: 0 });
  });

  it('is set aside by a new search, but not by one that resumes it under another name', async () => {
    const { model, path, bytes } = await saved();
    const link = join(folder().path, 'link');
    symlinkSync(path, link);
    expect((await check(model, { checkpoint: path, maxDepth: 2 })).warnings.join()).toContain('earlier-1');
    expect(readFileSync(join(path, 'earlier-1', 'checkpoint.bin')).equals(bytes)).toBe(true);
    expect(await check(model, { resume: path, checkpoint: link })).toMatchObject({ states: 288, warnings: [] });
  });
});
