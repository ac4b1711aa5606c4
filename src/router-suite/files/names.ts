// The variables that derived rules and traffic are written in.
const variable = (name: string): string => `\${PB_${name}}`;

export const BASENAME = variable('RULE_APPLICATION_BASENAME');
export const FULL_PATH = variable('RULE_APPLICATION_FULLPATH');
export const CURL_BASENAME = variable('CURL_NAME');
export const CURL_PATH = variable('CURL_EXE');
export const PORT_A = variable('ENDPOINT_A_PORT');
export const PORT_B = variable('ENDPOINT_B_PORT');
export const DOMAIN = variable('TEST_DOMAIN');

export const endpointAddress = (family = 4, topology = 'external'): string =>
  variable(`${topology === 'lan' ? 'LAN' : 'VPS'}_IPV${family}`);
