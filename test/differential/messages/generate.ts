// Models in which nodes exchange messages through value collections, as text. Their predicates read the state, scan
// other collections, change what they have captured and throw, since a scan may skip members only where none of that shows.
import { Rng } from '../rng.js';

export interface Design {
  /** The code treats all ids alike. */
  symmetric?: boolean;
  constraint?: boolean;
  /** Adds a field that no code reads, and a view without it. */
  view?: boolean;
  steps?: boolean;
  throws?: boolean;
}

const HELPERS = `const isFor = (m, to) => m.to === to;
const limits = { term: 1, kinds: ['ask'] };
const tally = (box, m) => (box.n += m.term) % 2 === 0;
const index = { has: (list, m) => list.push(m) > 9 };`;

class Writer {
  constructor(
    readonly rng: Rng,
    readonly design: Design,
  ) {}

  get set(): string {
    return this.rng.pick(['s.net', 's.net', 's.seen']);
  }

  /** A condition on `m`, with no effect. */
  pure(depth = 0): string {
    const { rng } = this;
    return rng.oneOf(
      () => `m.kind === '${rng.pick(['ask', 'ack'])}'`,
      () =>
        rng.pick([
          'm.to === id',
          'isFor(m, id)',
          'm.to !== id',
          'limits.kinds.includes(m.kind)',
          'm.term < limits.term',
        ]),
      () => `m.term ${rng.pick(['>', '>=', '===', '<'])} ${rng.pick(['me.term', 's.nodes[m.to].term', '1'])}`,
      () =>
        rng.pick([
          's.nodes[m.to].up',
          'me.peer === m.to',
          's.seen.has(m)',
          's.votes.get(m.to) === m.term',
          's.net.size > 1',
        ]),
      () => `${this.set}.${rng.pick(['some', 'every'])}((other) => other.term ${rng.pick(['>', '==='])} m.term)`,
      depth < 2 && (() => `(${this.pure(depth + 1)} && ${this.pure(depth + 1)})`),
      depth < 2 && (() => `(m.to === id && ${this.pure(depth + 1)})`),
      depth < 2 && (() => `(${this.pure(depth + 1)} || !(${this.pure(depth + 1)}))`),
      this.design.throws &&
        rng.percent(30) &&
        (() => `(m.term === 2 && m.kind === 'ack' ? m.none.at : ${this.pure(2)})`),
    );
  }

  test(): string {
    const { rng } = this;
    return rng.oneOf(
      () => `${rng.pick(['', '!'])}${this.set}.${rng.pick(['some', 'every'])}((m) => ${this.pure()})`,
      () => `${this.set}.filter((m) => ${this.pure()}).length ${rng.pick(['<', '===', '>='])} ${1 + rng.below(2)}`,
      () => `${this.set}.size ${rng.pick(['<', '!=='])} ${1 + rng.below(3)}`,
      () => rng.pick(['me.up', '!me.up', 'me.term < 2', 's.votes.size < 2', '!s.votes.has(id)']),
    );
  }

  /** Statements that leave in `n` a number which depends on members that the scan does not keep. */
  impure(): string {
    const keep = this.pure(2);
    // All of `filter` runs, so its effects do not depend on the order.
    const scan = `${this.set}.${this.design.symmetric ? 'filter' : this.rng.pick(['filter', 'some', 'every'])}`;
    return this.rng.pick([
      `let n = 0; ${scan}((m) => { n += m.term + 1; return ${keep}; });`,
      `let n = 0; const bump = () => ++n > 0; ${scan}((m) => bump() && ${keep});`,
      `const met = []; ${scan}((m) => met.push(m) > 9 || ${keep}); const n = met.length;`,
      `const met = []; ${scan}((m) => index.has(met, m) || ${keep}); const n = met.length;`,
      `const terms = new Set(); ${scan}((m) => terms.add(m.term) && ${keep}); const n = terms.size;`,
      `const terms = new Set(); ${scan}((m) => ([m.term].forEach(terms.add, terms), ${keep})); const n = terms.size;`,
      `const box = { n: 0 }; ${scan}((m) => (tally(box, m), ${keep})); const { n } = box;`,
      `let n = 0; const ids = { get next() { return n++; } }; ${scan}((m) => ids.next >= 0 && ${keep});`,
      `let n = 0; const cache = { has: () => n++ < 0 }; ${scan}((m) => cache.has(m) || ${keep});`,
      `let n = 0; const age = { valueOf: () => n++ }; ${scan}((m) => age >= 0 && ${keep});`,
      `const box = { n: 0 }; ${scan}((m) => Object.assign(box, { n: box.n + 1 }) && ${keep}); const { n } = box;`,
      `const left = [1, 2, 3].values(); ${scan}((m) => { const [first] = left; return first && ${keep}; }); const n = [...left].length;`,
      `const n = 0; ${scan}((m) => { if (m.term > 0) me.up = !me.up; return m.kind === 'ask'; });`,
    ]);
  }

  message(): string {
    const { rng } = this;
    const to = rng.pick(['id', 'me.peer ?? id', 'step.choose(ids)']);
    return `{ kind: '${rng.pick(['ask', 'ack'])}', to: ${to}, term: ${rng.pick(['me.term', '0', '(me.term + 1) % 3'])} }`;
  }

  statement(): string {
    const { rng } = this;
    const room = this.design.constraint ? '' : 'if (s.net.size < 3) ';
    return rng.oneOf(
      () => `${room}s.net.add(${this.message()});`,
      () => `${room}s.net.add(${this.message()});`,
      () => `if (${this.test()}) ${rng.pick(['me.up = !me.up', 'me.term = (me.term + 1) % 3', 'me.peer = null'])};`,
      () => `{ ${this.impure()} me.term = n % 3; }`,
      () => `{ ${this.receive()} }`,
      () => `{ ${this.receive()} }`,
      () =>
        rng.pick([
          's.votes.set(id, me.term);',
          's.votes.delete(id);',
          's.seen.clear();',
          'me.up = [...s.net].length > 1;',
        ]),
      () => '{ const [voter, term] = step.choose(s.votes); me.peer = voter; me.term = term; }',
      !this.design.symmetric &&
        (() => `s.last = ${this.set}.filter((m) => ${this.pure()})${rng.pick(['[0] ?? null', '.slice(0, 1)'])};`),
      () => `{ const old = s.net.filter((m) => ${this.pure()}); for (const m of old) s.net.delete(m); }`,
    );
  }

  receive(): string {
    const { rng } = this;
    const from = rng.oneOf(
      () => 'const got = step.choose(s.net);',
      () => `const got = step.choose(${this.set}.filter((m) => ${this.pure()}));`,
      () =>
        `const list = s.net.filter((m) => ${this.pure()}); ${rng.pick(['', 'if (me.up) return;', 'me.up = list.length > 1;'])} const got = step.choose(list);`,
    );
    const uses = [
      's.net.delete(got);',
      's.net.delete(got);',
      'me.term = got.term;',
      'me.peer = got.to;',
      'if (s.seen.size < 2) s.seen.add(got);',
    ];
    return `${from} ${rng.several(1, 2, () => rng.pick(uses)).join(' ')}`;
  }

  action(index: number): string {
    const { rng, design } = this;
    const guard = rng.percent(40) ? `when: (s) => { const me = s.nodes[id]; return ${this.test()}; },` : '';
    const statements =
      index === 0
        ? [`${design.constraint ? '' : 'if (s.net.size < 3) '}s.net.add(${this.message()});`]
        : rng.several(1, 2, () => this.statement());
    if (design.view) statements.unshift(rng.pick(['s.last = id;', 's.last = null;', '']));
    return `{ name: 'act${index} ' + id, ${guard} run: (s, step) => { const me = s.nodes[id]; ${statements.join(' ')} } }`;
  }

  forAll(state: string): string {
    return `ids.${this.rng.pick(['some', 'every'])}((id) => { const s = ${state}, me = s.nodes[id]; return ${this.test()} || ${this.test()}; })`;
  }
}

/** The body of a function of everypath's exports that gives a spec. */
export function generateMessages(seed: number, design: Design): string {
  const rng = new Rng(seed);
  const writer = new Writer(rng, design);
  const invariants = rng.several(1, 2, (at) => `always('always${at}', (state) => ${writer.forAll('state')})`);
  if (rng.percent(30)) invariants.push('noDeadlock()');
  if (design.steps)
    invariants.push(
      `alwaysStep('step', (before, after, name) => name.startsWith('act0') || ${writer.forAll('before')} === ${writer.forAll('after')})`,
    );
  return `const ids = ${rng.percent(70) ? "['a', 'b']" : "['a', 'b', 'c']"};
${HELPERS}
return {
  state: {
    nodes: Object.fromEntries(ids.map((id) => [id, { term: 0, up: false, peer: null }])),
    net: new ${rng.pick(['ValueSet', 'Bag'])}(), seen: new ValueSet(), votes: new ValueMap(), last: null,
  },
  actions: ids.map((id) => [
    ${rng.several(2, 4, (index) => writer.action(index)).join(',\n    ')},
  ]),
  invariants: [${invariants.join(',\n    ')}],
  ${design.constraint ? `constraint: (s) => s.net.size <= 2 && ids.every((id) => s.nodes[id].term < ${2 + rng.below(2)}),` : ''}
  ${design.view ? 'view: ({ last, ...rest }) => rest,' : ''}
  ${design.symmetric ? 'symmetry: [{ ids }],' : ''}
};`;
}
