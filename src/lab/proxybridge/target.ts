import { resolve } from 'node:path';
import { linuxSite } from '../router/linux-router.js';
import { createCommandTarget, type Product } from '../target/command-target.js';
import { Settings } from '../target/settings.js';
import type { Site } from '../target/site.js';
import type { Target, TargetOptions } from '../target/target.js';
import { linuxFlags } from './rules.js';
import { windowsSite } from './windows.js';

const PROGRAM = 'PB_PROXYBRIDGE_CLI_EXE';

const LINUX = linuxSite({
  packages: { iptables: 'iptables' },
  ready: 'ProxyBridge started.',
  lacking: {
    ipv6: 'on Linux it handles IPv4 only',
    domain_rules: 'on Linux its rules name no domains',
    second_proxy: 'on Linux it takes one proxy',
    disabled_rules: 'its Linux command line has no disabled rules, so the target drops them before it sees them',
  },
  configure: (rules, { proxies: { PROXY } }) => ({
    args: linuxFlags(rules, { host: PROXY.address, port: PROXY.port }),
  }),
});

/** ProxyBridge's command line, whose path is in `.env`. */
export function createProxyBridgeTarget(
  options: TargetOptions = {},
  site: Site = process.platform === 'win32' ? windowsSite(options.env) : LINUX,
): Target {
  const settings = new Settings(options.env);
  const product: Product = {
    name: 'proxybridge',
    lacking: { holds_when_stopped: 'it removes its rules as it stops' },
    locate() {
      settings.file(PROGRAM);
      return { path: resolve(settings.text(PROGRAM)), sha256: settings.optional('PB_EXPECTED_PROXYBRIDGE_CLI_SHA256') };
    },
    logLine: /^\[(LOG|CONN)\]/,
    failedStart: /failed to add/i,
  };
  return createCommandTarget(product, site, options);
}
