// Loaded before everypath/async, so what it captures is real.
const { setTimeout } = globalThis;
const { now } = Date;
const { random } = Math;

exports.sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
exports.now = () => now();
exports.random = () => random();
