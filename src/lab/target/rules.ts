/** PROXY2 is a second proxy, which only a target with the capability `second_proxy` is asked for. */
export type Action = 'DIRECT' | 'BLOCK' | 'PROXY' | 'PROXY2';

export const isProxied = (action: string | undefined): boolean => action === 'PROXY' || action === 'PROXY2';

/** The first enabled rule that matches decides a flow, and no match means DIRECT. An empty list matches anything. */
export interface Rule {
  key: string;
  /** An executable's basename or full path, in which `*` stands for any text. */
  application: string;
  /** Addresses, `10.0.0.0/8`, `10.0.*.*` or `10.0.0.1-10.0.0.9`. */
  hosts: string[];
  /** `53` or `8000-8100`. */
  ports: string[];
  /** `one.lab.test` or `*.lab.test`. */
  domains: string[];
  protocol: 'TCP' | 'UDP' | 'BOTH';
  action: Action;
  enabled: boolean;
}
