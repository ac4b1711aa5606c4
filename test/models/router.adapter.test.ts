// The router's adapter on the suite's mock target, a second and independent account of a sound router.
import { join } from 'node:path';
import { conform } from 'everypath';
import { capabilitiesWithout } from 'everypath/lab';
import { expect, test, vi } from 'vitest';
import { createMockTarget } from '../../dist/src/router-suite/mock/target.js';
import mailbox from '../../models/classic/mailbox.js';
import { routerAdapter } from '../../models/router/router.compare.js';
import model from '../../models/router/router.js';
import { FOCUSES } from '../../models/router/router.setups.js';
import { folder, ROOT } from '../cli/support.js';
import { withPortOwners, withStaleDestinations } from '../support/faulty-routers.js';

const network = { destinations: [{ 4: '198.51.100.10', 6: '2001:db8:3::10' }], ports: [7001, 7002] };
const mock = () => createMockTarget({ network, applications: ['/apps/probe', '/apps/other'], variables: {} });

test.for(FOCUSES)('a sound router conforms on every transition of %s', async (focus) => {
  const result = await conform(model, { adapter: routerAdapter(mock), pathLength: 40, params: { focus } });
  expect(result).toMatchObject({ verdict: 'pass', covered: result.total, violations: [] });
});

test('a router that ignores a flush does not', async () => {
  const adapter = routerAdapter(() => ({ ...mock(), flush: async () => {} }));
  const { violations } = await conform(model, { adapter, params: { focus: 'rules', sockets: 'udp4' } });
  expect(violations[0].trace.map(({ action }) => action)).toContain('flush');
});

test.for(['tcp4', 'udp4'])(
  'covering paths pass a %s port on, to another application and destination',
  async (sockets) => {
    const diverging = async (bend, params) => {
      const adapter = routerAdapter(() => bend(mock()));
      return (await conform(model, { adapter, all: true, params: { sockets, ...params } })).violations.map(
        ({ message }) => message,
      );
    };
    expect(await diverging(withPortOwners, { focus: 'applications' })).toContainEqual(expect.stringContaining('route'));
    expect(await diverging(withStaleDestinations, { focus: 'ports', pair: 'PROXY->PROXY' })).toContainEqual(
      expect.stringContaining('arrival'),
    );
  },
);

test('another model is an error, and no pass on no traffic', async () => {
  const { verdict, error } = await conform(mailbox, { adapter: routerAdapter(mock) });
  expect([verdict, error.message]).toEqual(['error', expect.stringContaining('for the router model')]);
});

test('what a target lacks is never asked of it, and the run says how to drop it', async () => {
  const flush = vi.fn();
  const capabilities = capabilitiesWithout({
    flush: 'no',
    hot_update: 'no',
    ipv6: 'no',
    disabled_rules: 'no',
    holds_when_stopped: 'no',
  });
  const adapter = routerAdapter(() => ({ ...mock(), capabilities, flush }));
  const narrow = { focus: 'ports,rules,lifecycle', sockets: 'udp4,udp6' };
  const { verdict, incomplete } = await conform(model, { adapter, params: narrow });
  expect(verdict).toBe('incomplete');
  const [, lacks] = /--param lacks=(\S+)/.exec(incomplete.message);
  expect((await conform(model, { adapter, params: { ...narrow, lacks } })).verdict).toBe('pass');
  expect(flush).not.toHaveBeenCalled();
});

test('the adapter file reads .env as the suite does', async () => {
  const { start } = folder({
    '.env': Buffer.from('\ufeffpb_password=a#b\r\n', 'utf16le'),
    'target.mjs': 'export default ({ env }) => { throw new Error(JSON.stringify(env)); };',
    'path.json': '{ "version": 1, "trace": [] }',
  });
  const [model, adapter] = ['router.js', 'router.adapter.js'].map((name) => join(ROOT, 'dist/models/router', name));
  const { stderr } = await start(['replay', 'path.json', '--model', model, '--adapter', adapter], {
    env: { EVERYPATH_TARGET: './target.mjs' },
  });
  expect(stderr).toContain('{"PB_PASSWORD":"a#b"}');
});
