/**
 * The body of a model's file. Keys join a `Set` in any order, which is observed only once all are in and `wait` more
 * steps are over. Late steps also store a constant, and a class instance in two places.
 */
export const lateOrder = (wait = 3) => `
const [IDLE, BUSY] = [{ mode: 'idle' }, { mode: 'busy' }];
class Ticket { #key; constructor(key) { this.#key = key; } get key() { return this.#key; } }
return defineModel({ worst: 'x' }, ({ worst }) => ({
  state: { keys: new Set(), n: 0, mode: IDLE, ticket: null, held: [], first: null },
  actions: [
    ['a', 'b', 'c'].map((key) => ({ name: 'add ' + key, when: (s) => !s.keys.has(key), run: (s) => { s.keys.add(key); } })),
    { name: 'wait', when: (s) => s.keys.size === 3 && s.n < ${wait}, run: (s) => { s.n++; } },
    { name: 'draw', when: (s) => s.n === ${wait} && s.mode === IDLE, run: (s) => {
      s.ticket = new Ticket([...s.keys].join(''));
      s.held.push(s.ticket);
      s.mode = BUSY;
    } },
    { name: 'use', when: (s) => s.mode === BUSY && s.held[0] === s.ticket && s.ticket instanceof Ticket, run: (s) => {
      s.first = s.held.pop().key;
    } },
  ],
  invariants: [always('not the worst', (s) => s.first !== worst)],
  mutants: { backwards: { params: { worst: 'cba' }, fires: ['not the worst'] }, mixed: { params: { worst: 'bca' }, fires: ['not the worst'] } },
}));`;

/** With every order of the three keys kept. */
export const lateOrderStates = (wait = 3) => 1 + 3 + 6 + 6 * (1 + wait + 2);

export const lateOrderFile = (wait?: number) =>
  `import { always, defineModel } from 'everypath';\nexport default (() => {${lateOrder(wait)}})();\n`;
