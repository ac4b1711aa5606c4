import type { Target } from './target.js';

const MEANINGS = {
  tcp: 'rules apply to TCP',
  udp: 'rules apply to UDP',
  ipv4: 'rules apply to IPv4',
  ipv6: 'rules apply to IPv6',
  proxy: 'a SOCKS5 backend carries PROXY flows',
  second_proxy: 'a rule can name a second proxy',
  proxied_half_close: 'the proxy carries a reply after the client has finished sending',
  basename_selector: 'a rule can name an executable by its basename',
  full_path_selector: 'a rule can name an executable by its full path',
  domain_rules: 'a rule can name domains',
  disabled_rules: 'the product itself is given rules that are disabled',
  rule_readback: 'the rules in force can be read back',
  hot_update: 'rules change without a restart',
  flush: 'remembered verdicts can be dropped',
  expiry: "one flow's entry can be made to expire",
  profile: 'rules can be saved and reloaded',
  service_control: 'the service can be stopped, killed and started',
  holds_when_stopped: 'stopping the service leaves the rules in force',
  driver_control: 'the driver can be stopped and started on its own',
  backend_control: 'the SOCKS5 backend can be stopped, killed and started',
  prompt_refusal: 'a flow that is not carried is refused at once, never dropped in silence',
  unsolicited_udp: 'the endpoint can reach a client port that has never sent',
  curl: 'curl runs as an application',
  dns: 'a resolver answers at the endpoint',
} as const;

export type Capability = keyof typeof MEANINGS;
export type Capabilities = Readonly<Record<Capability, { enabled: boolean; reason: string }>>;

/** Every capability, less those given with the reason why they are lacking. */
export function capabilitiesWithout(lacking: Partial<Record<Capability, string>> = {}): Capabilities {
  const entries = Object.entries(MEANINGS).map(([name, meaning]) => {
    const reason = lacking[name as Capability];
    return [name, { enabled: reason === undefined, reason: reason ?? meaning }];
  });
  return Object.fromEntries(entries);
}

/** What a target declares, less what its network rules out. */
export function capabilitiesOf({ capabilities, network }: Pick<Target, 'capabilities' | 'network'>): Capabilities {
  const declared = { ...capabilitiesWithout(), ...capabilities };
  if (network.secondProxy || !declared.second_proxy.enabled) return declared;
  return { ...declared, second_proxy: { enabled: false, reason: 'its network has one proxy' } };
}
