// Two references that share no code with the checker.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { run } from './generate.js';

/** One run on real promises. Every operation has two steps, whatever it does, and any failure is a step of its own. */
async function runWith(program, decide) {
  const { faults, lateTimers, maxLatency = Infinity } = program.bounds;
  const [calls, timers] = [new Set(), new Set()];
  let [now, made, failed, outcome] = [0, 0, 0, undefined];
  const call = (effect, fail, line, start) =>
    new Promise((resolve, reject) => calls.add({ effect, fail, line, start, resolve, reject, at: now, late: 0 }));
  const t = {
    io: (_, effect, { fail } = {}) => call(effect, fail),
    wrap:
      (name, fn, { fail }) =>
      (argument) =>
        call(() => fn(argument), fail, name),
    spawn: (_, start) => call(undefined, undefined, undefined, start),
    choose: (_, values) => values[decide(values.length)],
  };
  const arm = (timer) => timers.add(Object.assign(timer, { due: now + Math.max(timer.ms, 1), order: made++ })) && timer;
  const clock = {
    setTimeout: (fire, ms) => arm({ fire, ms }),
    setInterval: (fire, ms) => arm({ fire, ms, repeats: true }),
    clearTimeout: (timer) => timers.delete(timer),
  };

  function movesOf(each) {
    const earlier = [...calls].slice(0, [...calls].indexOf(each)).filter(({ line }) => line && line === each.line);
    const answer = (how, value, isFault) => Object.assign(each, { answer: () => each[how](value), isFault });
    const fail = () => answer('reject', each.fail, ++failed);
    const mayFail = each.fail && !each.isFault && failed < faults;
    const arrive = () => calls.delete(each) && (each.start ? each.resolve(each.start()) : each.answer());
    if (each.start) return [arrive];
    if (each.answer) return [...(earlier.length > 0 ? [] : [arrive]), ...(mayFail ? [fail] : [])];
    if (earlier.some((other) => !other.answer)) return [];
    const takeEffect = () => {
      try {
        answer('resolve', each.effect?.());
      } catch (thrown) {
        answer('reject', thrown);
      }
    };
    return mayFail ? [takeEffect, fail] : [takeEffect];
  }

  function fire(timer) {
    now = timer.due;
    for (const each of calls) each.late++;
    if (timer.repeats) arm(timer);
    else timers.delete(timer);
    timer.fire();
  }

  const start = async () => {
    outcome = await run(program, t, clock);
  };
  // Ticks come before microtasks only if the program is called from a macrotask.
  const hasTicks = program.actors.some(({ steps }) => steps[0].kind === 'tick');
  (hasTicks && decide(2) ? setImmediate : queueMicrotask)(start);
  for (await nextTurn(); outcome === undefined; await nextTurn()) {
    const moves = [...calls].flatMap(movesOf);
    const [timer] = [...timers].sort((left, right) => left.due - right.due || left.order - right.order);
    if (timer && [...calls].every(({ late, at }) => late < lateTimers && timer.due <= at + maxLatency))
      moves.push(() => fire(timer));
    moves[decide(moves.length)]();
  }
  return outcome;
}

/** Every outcome, or nothing if that takes more runs than `most`. */
export async function bruteForce(program, most) {
  const outcomes = new Set();
  const path = [];
  for (let runs = 0; runs < most; runs++) {
    let depth = 0;
    const decide = (width) => {
      path[depth] ??= { pick: 0, width };
      return path[depth++].pick;
    };
    outcomes.add(await runWith(program, decide));
    while (path.length > 0 && ++path.at(-1).pick === path.at(-1).width) path.pop();
    if (path.length === 0) return outcomes;
  }
  return undefined;
}

/**
 * One run on Node's own event loop, with delays of all kinds. Nothing if the time that operations took made timers
 * fire out of the order of their virtual deadlines, since the virtual clock moves only with timers.
 */
export async function onRealNode(program, random) {
  const { stat } = await import('node:fs/promises');
  const delay = () => {
    const kind = random();
    return kind < 0.3 ? stat('.') : new Promise((resolve) => setTimeout(resolve, random() * (kind < 0.8 ? 4 : 25)));
  };
  let failed = 0;
  async function io(effect, fail, line = {}) {
    const { applied, arrived } = line;
    const fate = fail && failed < program.bounds.faults && random() < 0.4 && ++failed ? random() : 1;
    line.applied = Promise.allSettled([applied, delay()]).then(() => (fate < 0.5 ? undefined : effect?.()));
    line.arrived = Promise.allSettled([line.applied, arrived]).then(delay);
    const result = line.applied;
    await line.arrived;
    if (fate < 1) throw fail;
    return result;
  }
  const t = {
    io: (_, effect, { fail } = {}) => io(effect, fail),
    wrap(_, fn, { fail }) {
      const line = {};
      return (argument) => io(() => fn(argument), fail, line);
    },
    spawn: (_, start) => delay().then(start),
    choose: (_, values) => values[Math.floor(random() * values.length)],
  };

  const pending = new Map();
  let [now, made, hasDrifted] = [0, 0, false];
  const start = (set, repeats) => (fire, ms) => {
    const arm = () => pending.set(timer, { due: now + Math.max(ms, 1), order: made++ });
    // A stalled Node 20 can fire a timer in the very phase that set it, which the checker leaves out.
    let hasTurned = false;
    setImmediate(() => {
      hasTurned = true;
    });
    const timer = set(() => {
      hasDrifted ||= !hasTurned;
      const { due, order } = pending.get(timer);
      hasDrifted ||= [...pending.values()].some((other) => (other.due - due || other.order - order) < 0);
      now = due;
      if (repeats) arm();
      else pending.delete(timer);
      fire();
    }, ms);
    return arm() && timer;
  };
  const clock = {
    setTimeout: start(setTimeout, false),
    setInterval: start(setInterval, true),
    clearTimeout: (timer) => pending.delete(timer) && clearTimeout(timer),
  };
  await delay();
  const outcome = await run(program, t, clock);
  return hasDrifted ? undefined : outcome;
}
