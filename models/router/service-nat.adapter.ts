// service-nat on the kernel's own nftables and conntrack:   client ── router ── servers
// `servers` holds the backends and the services' addresses too, so an untranslated request is also seen to arrive.
import { UNTRANSLATED } from 'everypath/invariants/router';
import { type Endpoint, type Flow, Lab, type LabNode, type UdpSocket } from 'everypath/lab';
import { BACKENDS, type Backend, SERVICES, type Service } from './service-nat.js';
import { adapterFor, type NatSystem } from './service-nat.system.js';

const CLIENT = '10.0.1.2';
const BACKEND_ADDRESS: Record<Backend, string> = { blue: '10.0.2.11', green: '10.0.2.12' };
const SERVICE: Record<Service, Endpoint> = {
  dns: { address: '10.96.0.10', port: 53 },
  ntp: { address: '10.96.0.11', port: 123 },
};
const MARKER_PORT = 9;

const RULESET = `table ip router {
  ${SERVICES.map((service) => `chain ${service} {\n  }`).join('\n  ')}
  chain prerouting {
    type nat hook prerouting priority dstnat
    ${SERVICES.map((service) => `ip daddr ${SERVICE[service].address} jump ${service}`).join('\n    ')}
  }
  chain forward {
    type filter hook forward priority filter; policy drop;
    udp dport ${MARKER_PORT} accept
    iifname "client" accept
    ct state established accept
  }
}`;

function ruleScript(service: Service, backend: Backend | null): string {
  const flush = `flush chain ip router ${service}`;
  if (backend === null) return flush;
  return `${flush}\nadd rule ip router ${service} udp dport ${SERVICE[service].port} dnat to ${BACKEND_ADDRESS[backend]}`;
}

export interface KernelOptions {
  /** Rewrites each nft script on its way to the kernel: the way to plant a fault in the real rules. */
  rewriteRules?: (script: string) => string;
  rootless?: boolean;
}

type Nodes = Record<'client' | 'router' | 'servers', LabNode>;

async function buildNetwork(lab: Lab): Promise<Nodes> {
  const [client, router, servers] = await Promise.all(['client', 'router', 'servers'].map((name) => lab.addNode(name)));
  const backends = BACKENDS.map((backend) => `${BACKEND_ADDRESS[backend]}/24`);
  const services = SERVICES.map((service) => `${SERVICE[service].address}/32`);
  await Promise.all([
    lab.link(
      { node: client, addresses: [`${CLIENT}/24`], gateways: ['10.0.1.1'] },
      { node: router, addresses: ['10.0.1.1/24'] },
    ),
    lab.link(
      { node: servers, addresses: [...backends, ...services], gateways: ['10.0.2.1'] },
      { node: router, addresses: ['10.0.2.1/24'], gateways: [BACKEND_ADDRESS.blue] },
    ),
    router.sysctl('net.ipv4.ip_forward', 1),
  ]);
  return { client, router, servers };
}

/** One address of `servers`, with a socket for each service. */
interface Place {
  name: string;
  marker: UdpSocket;
  sockets: Record<Service, UdpSocket>;
}

async function openPlace(servers: LabNode, name: string, addressFor: (service: Service) => string): Promise<Place> {
  const open = (service: Service): Promise<UdpSocket> =>
    servers.udp({ address: addressFor(service), port: SERVICE[service].port });
  const marker = await servers.udp({ address: addressFor('dns'), port: MARKER_PORT });
  return { name, marker, sockets: { dns: await open('dns'), ntp: await open('ntp') } };
}

// A marker cannot overtake a packet sent before it along the same route. So once the marker is in, that packet has
// either arrived or never will, and no timeout has to guess.
async function sendMarker(from: UdpSocket, to: UdpSocket): Promise<void> {
  await Promise.all([from.send('marker', to.endpoint), to.receive()]);
}

function nameOf({ address, port }: Endpoint): string {
  const isSender = (service: Service): boolean =>
    SERVICE[service].address === address && SERVICE[service].port === port;
  return SERVICES.find(isSender) ?? `${address}:${port}`;
}

async function startIn(lab: Lab, { rewriteRules = (script) => script }: KernelOptions): Promise<NatSystem> {
  const { client, router, servers } = await buildNetwork(lab);
  const nft = async (script: string): Promise<void> => void (await router.nft(rewriteRules(script)));
  const [, socket, marker, ...places] = await Promise.all([
    nft(RULESET),
    client.udp({ address: CLIENT, port: 5000 }),
    client.udp({ address: CLIENT, port: MARKER_PORT }),
    ...BACKENDS.map((backend) => openPlace(servers, backend, () => BACKEND_ADDRESS[backend])),
    openPlace(servers, UNTRANSLATED, (service) => SERVICE[service].address),
  ]);
  // Entries expire when a path says so, never because the machine was slow.
  const timeouts = ['udp_timeout', 'udp_timeout_stream'];
  await Promise.all(timeouts.map((timeout) => router.sysctl(`net.netfilter.nf_conntrack_${timeout}`, 86_400)));
  // A packet that waits for ARP could be overtaken, so meet every neighbour now.
  for (const place of places) {
    await sendMarker(marker, place.marker);
    await sendMarker(place.marker, marker);
  }

  const latest = new Map<Service, { at: UdpSocket; from: Endpoint }>();
  /** Replies that were not translated back. One that a faulty firewall let in has made an entry of its own. */
  const strays: Flow[] = [];

  async function deleteEntries(services: readonly Service[]): Promise<void> {
    // There is one client socket, so a service has one flow at most.
    const flows = services.map((service) => ({ from: socket.endpoint, to: SERVICE[service] }));
    await Promise.all(flows.map((flow) => router.deleteFlow({ protocol: 'udp', ...flow })));
  }

  return {
    async reset(rules) {
      latest.clear();
      const script = SERVICES.map((service) => ruleScript(service, rules[service])).join('\n');
      await Promise.all([
        nft(script),
        deleteEntries(SERVICES),
        ...strays.splice(0).map((flow) => router.deleteFlow(flow)),
      ]);
    },
    install: (service, backend) => nft(ruleScript(service, backend)),
    deleteEntries,
    async request(service) {
      latest.delete(service);
      // An agent sends in the order in which it is asked, so the marker need not wait for an answer.
      await Promise.all([socket.send(service, SERVICE[service]), sendMarker(marker, places[0].marker)]);
      const arrivals = await Promise.all(places.map((place) => place.sockets[service].drain()));
      return places.flatMap((place, index) =>
        arrivals[index].map(({ from }) => {
          latest.set(service, { at: place.sockets[service], from });
          return place.name;
        }),
      );
    },
    async reply(service) {
      const request = latest.get(service);
      await Promise.all([request?.at.send(service, request.from), sendMarker(places[0].marker, marker)]);
      const senders = (await socket.drain()).map(({ from }) => nameOf(from));
      if (request && !senders.includes(service))
        strays.push({ protocol: 'udp', from: request.at.endpoint, to: request.from });
      return senders;
    },
    close: () => lab.close(),
  };
}

/** Each adapter has a lab of its own, so several can run at once. */
export function createKernelAdapter(options: KernelOptions = {}): ReturnType<typeof adapterFor> {
  return adapterFor(async () => {
    const lab = await Lab.start({ rootless: options.rootless });
    try {
      return await startIn(lab, options);
    } catch (error) {
      await lab.close();
      throw error;
    }
  });
}

export default createKernelAdapter();
