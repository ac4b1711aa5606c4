import type { Controller } from 'everypath/async';

export default (t: Controller) =>
  Promise.race([t.io('read'), new Promise((_, reject) => setTimeout(reject, 1000, new Error('timed out')))]);
