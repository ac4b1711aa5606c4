// Where everything is in the lab: a client, a SOCKS5 server and an endpoint, each linked to the other two.
import type { Network } from '../target/target.js';

export const FOLDER = '/run/everypath';
export const PROXY = { address: '192.0.2.2', port: 1080 };
export const SECOND_PROXY = { ...PROXY, port: 1081 };

export const NETWORK = {
  client: { 4: '198.51.100.2', 6: '2001:db8:3::2' },
  proxy: { 4: '203.0.113.2', 6: '2001:db8:4::2' },
  secondProxy: { 4: '203.0.113.3', 6: '2001:db8:4::3' },
  destinations: ['one', 'two', 'three'].map((name, index) => ({
    4: `198.51.100.${10 + index}`,
    6: `2001:db8:3::${10 + index}`,
    domain: `${name}.lab.test`,
  })),
  ports: [7001, 7002, 7003],
} as const satisfies Network;

/** The third has the basename of the first, so that only a full path tells them apart. */
export const PROBES = [`${FOLDER}/apps/probe`, `${FOLDER}/apps/other`, `${FOLDER}/elsewhere/probe`];
export const CURL = `${FOLDER}/apps/curl`;

/** Each application runs as a user of its own. */
export const USER_IDS: ReadonlyMap<string, number> = new Map(
  [...PROBES, CURL].map((path, index) => [path, 61_001 + index]),
);

export const VARIABLES: Readonly<Record<string, string>> = {
  ...Object.fromEntries(
    NETWORK.destinations.flatMap((destination, index) => {
      const suffix = index === 0 ? '' : `_${index + 1}`;
      return [
        [`PB_VPS_IPV4${suffix}`, destination[4]],
        [`PB_VPS_IPV6${suffix}`, destination[6]],
        [`PB_VPS_DOMAIN${suffix}`, destination.domain],
        [`PB_VPS_PORT${suffix}`, String(NETWORK.ports[index])],
      ];
    }),
  ),
  PB_CLIENT_IPV4: NETWORK.client[4],
  PB_CLIENT_IPV6: NETWORK.client[6],
  PB_CLIENT_EXE: PROBES[0],
  PB_CLIENT_NAME: 'probe',
  PB_OTHER_EXE: PROBES[1],
  PB_OTHER_NAME: 'other',
  PB_TWIN_EXE: PROBES[2],
  PB_CURL_EXE: CURL,
  PB_PROXY_HOST: PROXY.address,
  PB_PROXY_PORT: String(PROXY.port),
};
