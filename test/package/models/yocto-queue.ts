import { always, defineModel } from 'everypath';
import Queue from 'yocto-queue';

// The queue is a linked list in #private fields. A retry puts its job behind later ones.
export default defineModel({
  state: { jobs: new Queue<number>(), sent: 0, done: [] as number[] },
  actions: [
    { name: 'send', when: (s) => s.sent < 2, run: (s) => s.jobs.enqueue(s.sent++) },
    { name: 'retry', when: (s) => s.jobs.size > 0, run: (s) => s.jobs.enqueue(s.jobs.dequeue() as number) },
    { name: 'work', when: (s) => s.jobs.size > 0, run: (s) => void s.done.push(s.jobs.dequeue() as number) },
  ],
  invariants: [always('jobs finish in order', (s) => s.done.every((job, index) => job === index))],
});
