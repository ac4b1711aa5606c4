import { makePayload } from '../../lab/client/payload.js';
import type { Payload, Protocol } from '../../lab/client/types.js';
import { capabilitiesWithout } from '../../lab/target/capabilities.js';
import type { Rule } from '../../lab/target/rules.js';
import type { AppResult, Target } from '../../lab/target/target.js';
import type { Endpoint } from '../../lab/udp.js';
import { flowKey, MockRouter } from './router.js';
import { MockWire, PEERS } from './wire.js';

export type MockTarget = Target & { endpoint: MockWire };

/** A sound router in memory, with the addresses and applications of a real target, which it never starts. */
export function createMockTarget({ network, applications, variables }: Target): MockTarget {
  const { destinations } = network;
  const router = new MockRouter(destinations);
  const wire = new MockWire(router);
  let saved: readonly Rule[] = [];
  const setRules: Target['setRules'] = async (rules, { flush = true } = {}) => {
    router.rules = rules;
    if (flush) router.verdicts.clear();
  };
  const named = (name: string) => destinations.find(({ domain }) => domain === name);
  const request = (application: string, protocol: Protocol, to: Endpoint, payload: Payload, output = ''): AppResult => {
    const arrives = wire.carry({ application, protocol, localPort: wire.freshPort() }, to, payload);
    return { outcome: arrives ? 'ok' : 'refused', sha256: payload.sha256, output: arrives ? output : '', detail: '' };
  };
  return {
    name: 'mock',
    capabilities: capabilitiesWithout(),
    network: { ...network, client: PEERS.DIRECT, proxy: PEERS.PROXY, secondProxy: PEERS.PROXY2 },
    applications,
    variables,
    patienceMs: 0,
    endpoint: wire,
    start: async () => {},
    close: async () => {},
    reset: async (policy) => {
      wire.closeAll();
      if (policy === 'none') return;
      router.stopped.clear();
      saved = [];
      await setRules([]);
    },
    health: async () => [...router.stopped].map((part) => ({ part, ok: false, detail: 'it was stopped' })),
    hashes: async () => [],
    setRules,
    readRules: async () => [...router.rules],
    flush: async () => router.verdicts.clear(),
    expire: async (flow) => void router.verdicts.delete(flowKey(flow, flow.to)),
    saveProfile: async () => {
      saved = router.rules;
    },
    reloadProfile: () => setRules(saved),
    control: async (part, verb) => {
      if (verb !== 'start' && part === 'driver') router.verdicts.clear();
      else if (verb !== 'start') wire.breakProxiedConnections();
      if (verb === 'stop' || verb === 'kill') router.stopped.add(part);
      else router.stopped.delete(part);
    },
    productLog: async () => ({ lines: [], offset: 0 }),
    client: (application = applications[0]) => wire.client(application),
    curl: async ({ host, port, family, payload }) =>
      request(
        variables.PB_CURL_EXE ?? 'curl',
        'tcp',
        { address: named(host)?.[family] ?? host, port },
        payload,
        payload.text,
      ),
    resolve: async ({ name, family, server, protocol, application = applications[0] }) =>
      request(application, protocol, { address: server, port: 53 }, makePayload(), named(name)?.[family]),
  };
}
