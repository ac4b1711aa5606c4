import Denque from 'denque';
import { always, defineModel } from 'everypath';

// A deque with a capacity drops its oldest job to make room, so the guard must stop one short of `<=`.
export default defineModel({ faulty: true }, ({ faulty }) => ({
  state: { jobs: new Denque<number>([], { capacity: 2 }), sent: 0, done: 0 },
  actions: [
    {
      name: 'send',
      when: (s) => s.sent < 6 && (faulty ? s.jobs.length <= 2 : s.jobs.length < 2),
      run: (s) => void s.jobs.push(s.sent++),
    },
    {
      name: 'work',
      when: (s) => !s.jobs.isEmpty(),
      run: (s) => {
        s.jobs.shift();
        s.done++;
      },
    },
  ],
  invariants: [always('no job is lost', (s) => s.done + s.jobs.length === s.sent)],
}));
