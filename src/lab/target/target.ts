import type { Client, Family, Outcome, Payload, Protocol } from '../client/types.js';
import type { EndpointLog } from '../endpoint/types.js';
import type { Endpoint } from '../udp.js';
import type { Capabilities } from './capabilities.js';
import type { Rule } from './rules.js';

export type Part = 'service' | 'driver' | 'backend';
export type Verb = 'start' | 'stop' | 'kill' | 'restart';
export type ResetPolicy = 'none' | 'rules_only' | 'profile' | 'process' | 'driver' | 'vm';
export type Addresses = Partial<Record<Family, string>>;

export interface Network {
  /** The peer that the endpoint sees for a DIRECT flow, and for a PROXY flow. */
  client: Addresses;
  proxy: Addresses;
  /** The same for a PROXY2 flow, if there is a second proxy. */
  secondProxy?: Addresses;
  /** The endpoint's addresses, each with its name in the resolver if it has one. */
  destinations: readonly (Addresses & { domain?: string })[];
  /** Each takes TCP, UDP and HTTP on every destination. */
  ports: readonly number[];
}

export interface HealthCheck {
  part: Part | 'ssh' | 'endpoint' | 'resolver';
  ok: boolean;
  detail: string;
}

export interface BinaryHash {
  name: string;
  path: string;
  sha256: string;
  /** From `.env`, or else what the file hashed to when the target started. */
  expected: string;
}

/** What a real application made of one request. The endpoint's record of `sha256` gives the route. */
export interface AppResult {
  outcome: Outcome;
  sha256: string;
  /** The body that curl printed, or the addresses that a name resolved to, one a line. */
  output: string;
  detail: string;
}

/**
 * A per-process router under test, with the client and the endpoint on either side of it.
 * Methods fail with a `TargetError`, of kind `unsupported` where the capability is lacking.
 */
export interface Target {
  // These are known before `start`, and making a target starts nothing.
  readonly name: string;
  readonly capabilities: Capabilities;
  readonly network: Network;
  /** Full paths of probe clients. Scenarios use the first unless they say otherwise. */
  readonly applications: readonly string[];
  /** Values for `${PB_*}` in scenarios. */
  readonly variables: Readonly<Record<string, string>>;
  /** How long to wait for a connection or a reply. Without `prompt_refusal`, every BLOCK costs this much. */
  readonly patienceMs: number;

  /** Leaves every part running, with no rules. */
  start(): Promise<void>;
  /** Safe at any time, and more than once. */
  close(): Promise<void>;
  /** Closes every client socket. Any policy but `none` also leaves every part running, with no rules or verdicts. */
  reset(policy: ResetPolicy): Promise<void>;
  /** Never throws. A part that `control` stopped is not ok. */
  health(): Promise<HealthCheck[]>;
  hashes(): Promise<BinaryHash[]>;

  /** Replaces all rules. A target with `flush` decides open flows afresh, unless that is false, which needs `hot_update`. */
  setRules(rules: readonly Rule[], options?: { flush?: boolean }): Promise<void>;
  readRules(): Promise<Rule[]>;
  flush(): Promise<void>;
  expire(flow: { protocol: Protocol; localPort: number; to: Endpoint }): Promise<void>;
  saveProfile(): Promise<void>;
  /** Puts the saved rules in force, and flushes. */
  reloadProfile(): Promise<void>;
  control(part: Part, verb: Verb): Promise<void>;
  /** The product's log from line `offset` on, free of secrets, and the offset of the line to come. */
  productLog(offset?: number): Promise<{ lines: string[]; offset: number }>;

  /** One of `applications`, by full path or basename; by default the first. */
  client(application?: string): Client;
  /** Posts the payload with the application `curl`. `host` is an address or a domain. */
  curl(request: { host: string; port: number; family: Family; payload: Payload }): Promise<AppResult>;
  /** Has a probe client ask the resolver at `server` for a name's addresses of one family. */
  resolve(query: {
    name: string;
    family: Family;
    server: string;
    protocol: Protocol;
    application?: string;
  }): Promise<AppResult>;
  readonly endpoint: EndpointLog;
}

export interface TargetOptions {
  /** The values of `.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Faults to plant in the `lab` target; by default those in EVERYPATH_LAB_FAULTS, separated by commas. */
  faults?: readonly string[];
}

/** What a target file default-exports. */
export type TargetFactory = (options: TargetOptions) => Target | Promise<Target>;
