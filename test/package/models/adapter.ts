let jobs = 0;

export default {
  reset: () => {
    jobs = 0;
  },
  apply: ({ action }) => (action === 'send' ? ++jobs : --jobs),
  observe: (count: number) => count,
  expect: (s) => s.jobs.length,
};
