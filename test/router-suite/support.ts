import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { capabilitiesWithout } from 'everypath/lab';
import { runSuite } from '../../dist/src/router-suite/run-suite.js';
import { folder, ROOT } from '../cli/support.js';

export const FIXTURE = join(ROOT, 'test', 'fixtures', 'suite-v1');

/** All that dry runs and mock runs may ask of a target. It has no methods, so starting it would throw. */
export const DESCRIBED = {
  name: 'described',
  capabilities: capabilitiesWithout(),
  network: {
    client: { 4: '192.0.2.10', 6: '2001:db8:1::10' },
    proxy: {},
    secondProxy: {},
    ports: [7001, 7002, 7003],
    destinations: [1, 2, 3].map((host) => ({
      4: `198.51.100.${host}`,
      6: `2001:db8:3::${host}`,
      domain: `h${host}.test`,
    })),
  },
  applications: ['/apps/probe', '/apps/other', '/elsewhere/probe'],
  variables: { PB_VPS_IPV4_2: '198.51.100.2', PB_VPS_IPV4_3: '198.51.100.3', PB_CURL_EXE: '/apps/curl' },
};

export const variable = (name) => `\${PB_${name}}`;
export const json = (content) => JSON.stringify({ schema_version: 1, ...content });
export const catalog = (...scenarios) => ({ 'scenarios/a.catalog.json': json({ catalog_id: 'a', scenarios }) });
export const execution = (settings) => ({
  'config/suites.json': json({ suite_id: 's', execution: { timeout_ms: 30_000, ...settings } }),
});

export const statusesOf = ({ results }) => results.map(({ status }) => status);
export const statusById = ({ results }) => Object.fromEntries(results.map((each) => [each.scenario_id, each.status]));
export const withoutTimes = (text) =>
  text
    .replace(/^\d{4}-\S+Z /gm, '')
    .replace(/"duration_ms":\d+/g, '')
    .replace(/(?<=,\d),\d+,/g, ',');

/** A root folder that holds these files, and a way to run it in this process. */
export function project(files = {}) {
  const place = folder(files);
  const run = ({ out = 'out', ...options } = {}) =>
    runSuite({
      root: place.path,
      out: join(place.path, out),
      mode: 'dry-run',
      createTarget: () => DESCRIBED,
      ...options,
    });
  const reports = (out = 'out') => {
    const names = readdirSync(join(place.path, out), { recursive: true }).filter((name) => name !== 'evidence');
    return Object.fromEntries(names.sort().map((name) => [name, place.read(join(out, name))]));
  };
  return {
    ...place,
    run,
    reports,
    real: (target, options) => run({ mode: 'real', allowReal: true, createTarget: () => target, ...options }),
  };
}

/** The same target, with some members replaced. */
export function altered(target, members) {
  return new Proxy(target, {
    get: (_, name) => {
      if (name in members) return members[name];
      return typeof target[name] === 'function' ? target[name].bind(target) : target[name];
    },
  });
}

/** The same target, on which `mishap` happens once, just before that call of that method. */
export function before(target, method, call, mishap) {
  let calls = 0;
  return altered(target, {
    [method]: async (...args) => {
      if (++calls === call) await mishap();
      return target[method](...args);
    },
  });
}
