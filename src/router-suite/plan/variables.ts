import type { Variables } from '../../lab/target/env.js';
import type { Target } from '../../lab/target/target.js';
import { didYouMean } from '../../support/spelling.js';
import { mistakeAt, type Place } from '../files/document.js';

const REFERENCE = /\$\{([^}]*)\}/g;
/** Names that describe a target's network, and that a smaller network has no value for. */
const OPTIONAL =
  /^PB_((VPS|VM|LAN)_IPV[46](_\d)?|ENDPOINT_[A-Z]+_PORT|TEST_DOMAIN|VPS_DOMAIN(_\d)?|(OTHER|TWIN|CURL)_(EXE|NAME))$/;

/** The scenario is sound, but this target cannot run it. */
export class Lacking extends Error {}

export const basenameOf = (path: string): string => path.slice(path.search(/[^\\/]*$/));

/** A target knows its own addresses, so they outrank a `.env` that was written for another. */
export function variablesOf({ network, applications, variables }: Target, env: Variables): Variables {
  const { client, destinations, ports } = network;
  const [portA, portB, portC] = ports;
  const described = {
    PB_VM_IPV4: client[4],
    PB_VM_IPV6: client[6],
    PB_VPS_IPV4: destinations[0]?.[4],
    PB_VPS_IPV6: destinations[0]?.[6],
    PB_TEST_DOMAIN: destinations[0]?.domain,
    PB_ENDPOINT_A_PORT: portA,
    PB_ENDPOINT_B_PORT: portB,
    PB_ENDPOINT_C_PORT: portC,
    PB_RULE_PORT_RANGE: portB && `${Math.min(portA, portB)}-${Math.max(portA, portB)}`,
    PB_RULE_APPLICATION_BASENAME: applications[0] && basenameOf(applications[0]),
    PB_RULE_APPLICATION_FULLPATH: applications[0],
    PB_OTHER_NAME: applications[1] && basenameOf(applications[1]),
    PB_CURL_NAME: variables.PB_CURL_EXE && basenameOf(variables.PB_CURL_EXE),
  };
  const known = Object.entries(described).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return { PB_SOCKS_PROXY_CONFIG_ID: '1', ...env, ...Object.fromEntries(known), ...variables };
}

/** Values go in as they are: what they hold is never expanded in turn. */
export function resolved(template: string | number, variables: Variables, place: Place): string {
  return String(template).replace(REFERENCE, (_, given: string) => {
    const name = given.toUpperCase();
    if (Object.hasOwn(variables, name)) return variables[name];
    if (OPTIONAL.test(name)) throw new Lacking(`the target has no value for ${name}`);
    throw mistakeAt(
      place,
      `\${${given}} is set neither in .env nor by the target${didYouMean(name, Object.keys(variables))}`,
    );
  });
}
