import type { ClientRecord, Family, Outcome, Protocol } from '../../lab/client/types.js';
import type { Endpoint } from '../../lab/udp.js';
import type { Expectation } from '../plan/moves.js';
import type { Finding, Traits } from '../symptoms.js';

/** One payload, as the client saw it. */
export interface Flow {
  expect: Expectation;
  protocol: Protocol;
  family: Family;
  /** For curl, the address may be a domain. */
  to: Endpoint;
  localPort?: number;
  sha256: string;
  bytes?: number;
  /** The client's last word on it. */
  outcome: Outcome;
  /** What came back; a real application does not tell from where. */
  reply?: { sha256?: string; from?: Endpoint; answers?: string[] };
  duration_ms: number;
  traits: Traits;
}

export interface Observations {
  flows: Flow[];
  connections: number;
  /** What the probe clients answered, which their logs must repeat. */
  records: ClientRecord[];
  /** Wrongs that needed no word from the endpoint. */
  failures: Finding[];
}
