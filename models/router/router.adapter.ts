// Runs the router model on a target: EVERYPATH_TARGET names it (by default `lab`), and ./.env configures it.
// The model's `fault` never reaches the target. A fault is planted in the lab with EVERYPATH_LAB_FAULTS.
import { existsSync } from 'node:fs';
import { createTarget, readEnvFile } from 'everypath/lab';
import { routerAdapter } from './router.compare.js';

export default routerAdapter(() => {
  const env = existsSync('.env') ? readEnvFile('.env') : {};
  return createTarget(process.env.EVERYPATH_TARGET || 'lab', { env });
});
