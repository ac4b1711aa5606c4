import { always, check, defineModel, sometimes } from 'everypath';
import { dataplaneSpec, fibSuite } from 'everypath/invariants/dataplane';
import { expect, test } from 'vitest';

const IDLE = { name: 'idle' };
const BUSY = { name: 'busy' };

class Flow {
  isSeen = false;
  see() {
    this.isSeen = true;
  }
}

/** One packet is held and released, and nothing is claimed of it. */
function holdingSuite() {
  const suite = fibSuite({});
  const end = { address: '10.0.0.1', port: 1 };
  const moves = [
    {
      name: 'hold',
      when: ({ memory }) => memory.held === null,
      run: (rig) => rig.hold({ protocol: 'udp', from: end, to: end }, { overlay: true, asks: [] }),
    },
    { name: 'release', when: ({ memory }) => memory.held !== null, run: (rig) => rig.release() },
  ];
  return { ...suite, slots: 1, moves, properties: () => [] };
}

test('the state of a subject, and the marks of a held packet, mean what they do in JavaScript', async () => {
  const flow = new Flow();
  const subject = {
    state: { mode: IDLE, config: null, flow, byName: new Map([['z', flow]]) },
    configure(config, state) {
      if (this.state === state) state.config = config;
    },
    receive: ({ bytes, marks }, _config, state) => ({ bytes, marks: { ...marks, flow: state.flow } }),
    process(packet, config, state) {
      packet.marks.flow.see();
      state.byName.set('a', packet.marks.flow);
      if (state.mode === IDLE && state.config === config) state.mode = BUSY;
      return packet;
    },
  };
  const invariants = [
    sometimes('busy', (s) => s.subject.mode === BUSY),
    always('one flow', ({ subject: { mode, byName } }) => byName.get('z').isSeen === (mode === BUSY)),
    always('in order', (s) => [...s.subject.byName.keys()][0] === 'z'),
  ];
  const result = await check(defineModel({ ...dataplaneSpec(subject, [holdingSuite()]), invariants, floors: [] }));
  expect(result).toMatchObject({ verdict: 'pass' });
  expect(flow.isSeen).toBe(false);
});
