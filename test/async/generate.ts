// Seeded async programs. A program runs on any `t`, and on any timers, and gives all that it saw.
import seedrandom from 'seedrandom';

const KINDS = ['read', 'write', 'ping', 'send', 'sleep', 'timeout', 'choose', 'tick', 'later', 'interval', 'throw'];

export function generate(seed, { immediates = false } = {}) {
  const random = seedrandom.alea(String(seed));
  const pick = (list) => list[Math.floor(random() * list.length)];
  const kinds = immediates ? ['read', 'ping', 'sleep', 'later', 'tick', 'turn', 'turn', 'soon', 'soon'] : KINDS;
  const step = () => ({ kind: pick(kinds), ms: pick(immediates ? [0, 1] : [0, 10, 10, 30]), fails: random() < 0.25 });
  return {
    actors: pick([
      [2, 1],
      [1, 2],
      [2, 2],
      [3, 1],
      [1, 1, 1],
    ]).map((length) => ({
      isSpawned: random() < 0.3,
      steps: Array.from({ length }, step),
    })),
    bounds: { faults: pick([0, 1, 1, 2]), lateTimers: pick([0, 1, 2, 3]), maxLatency: pick([undefined, 10, 25]) },
  };
}

export async function run({ actors }, t, timers = globalThis) {
  const log = [];
  const background = [];
  let stored = 0;
  const store = (amount) => {
    stored = stored * 3 + amount;
    return stored;
  };
  const send = t.wrap('send', store, { ordered: true, fail: 'reset' });
  const sleep = (ms) => new Promise((resolve) => timers.setTimeout(resolve, ms));
  const inBackground = (start, entry) =>
    background.push(new Promise((resolve) => start(() => resolve(log.push(entry)))));

  function perform({ kind, ms, fails }, id) {
    const options = fails ? { fail: 'down' } : undefined;
    if (kind === 'read') return t.io('read', () => stored, options);
    if (kind === 'write') return t.io('write', () => store(id + 1), options);
    if (kind === 'ping') return t.io('ping', undefined, options);
    if (kind === 'send') return send(id + 1);
    if (kind === 'sleep') return sleep(ms);
    if (kind === 'choose') return t.choose('side', ['left', 'right']);
    if (kind === 'tick') return new Promise((resolve) => process.nextTick(resolve));
    if (kind === 'turn') return new Promise((resolve) => setImmediate(resolve));
    if (kind === 'soon') return inBackground(setImmediate, `${id}:soon`);
    if (kind === 'later') return inBackground((done) => timers.setTimeout(done, ms), `${id}:later`);
    if (kind === 'throw') {
      return t.io('throw', () => {
        if (stored === 0) throw 'empty';
      });
    }
    return new Promise((resolve, reject) => {
      const isInterval = kind === 'interval';
      const timer = isInterval
        ? timers.setInterval(() => log.push(`${id}:beat`), 10)
        : timers.setTimeout(() => reject('late'), ms);
      const call = t.io('call', isInterval ? undefined : () => store(id + 1), options);
      background.push(call.then(resolve, reject).then(() => timers.clearTimeout(timer)));
    });
  }

  async function act({ steps }, id) {
    for (const step of steps) {
      try {
        // It looks at what the effects write, so no arrival is independent of any effect.
        log.push(`${id}:${await perform(step, id)}/${stored}`);
      } catch (reason) {
        log.push(`${id}!${reason}/${stored}`);
      }
    }
  }
  await Promise.all(
    actors.map((actor, id) => (actor.isSpawned ? t.spawn('actor', () => act(actor, id)) : act(actor, id))),
  );
  await Promise.all(background);
  return log.join(' ');
}
