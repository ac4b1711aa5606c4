const { always, defineModel } = require('everypath');

class Tickets {
  #left = 1;

  take() {
    this.#left--;
  }

  get left() {
    return this.#left;
  }
}

module.exports = defineModel({
  state: { tickets: new Tickets() },
  actions: [{ name: 'take', when: (s) => s.tickets.left >= 0, run: (s) => s.tickets.take() }],
  invariants: [always('not oversold', (s) => s.tickets.left >= 0)],
});
