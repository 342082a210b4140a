// Who can reach an IP address, and so whether evalcase may fetch from it for an agent.
import { lookup } from 'node:dns/promises'
import { BlockList, isIPv6 } from 'node:net'

const RANGES = {
  // The last three are metadata services that some clouds keep outside the link-local ranges.
  'link-local': ['169.254.0.0/16', 'fe80::/10', 'fd00:ec2::/32', '100.100.100.200/32', '168.63.129.16/32'],
  loopback: ['127.0.0.0/8', '0.0.0.0/8', '::/127'],
  private: [
    '10.0.0.0/8',
    '100.64.0.0/10',
    '172.16.0.0/12',
    '192.0.0.0/24',
    '192.168.0.0/16',
    'fc00::/7',
    'fec0::/10',
  ],
}

export type AddressKind = keyof typeof RANGES | 'public'

function listOf(ranges: string[]): BlockList {
  const list = new BlockList()
  for (const [start = '', bits] of ranges.map((range) => range.split('/'))) {
    if (isIPv6(start)) list.addSubnet(start, Number(bits), 'ipv6')
    else {
      // A gateway or a tunnel turns these IPv6 forms into the IPv4 address. The list knows `::ffff:` by itself.
      for (const prefix of ['64:ff9b::', '64:ff9b:1::', '::'])
        list.addSubnet(prefix + start, 96 + Number(bits), 'ipv6')
      const hex = Buffer.from(start.split('.').map(Number)).toString('hex')
      list.addSubnet(`2002:${hex.slice(0, 4)}:${hex.slice(4)}::`, 16 + Number(bits), 'ipv6')
      list.addSubnet(start, Number(bits))
    }
  }
  return list
}

export function kindOfAddress(address: string): AddressKind {
  const kinds = Object.keys(RANGES) as (keyof typeof RANGES)[]
  return (
    kinds.find((kind) => listOf(RANGES[kind]).check(address, isIPv6(address) ? 'ipv6' : 'ipv4')) ?? 'public'
  )
}

/** Whether an agent at an address of one kind could itself have reached an address of another. */
export function isWithinReach(target: AddressKind, agent: AddressKind): boolean {
  if (target === 'link-local') return false
  return target === 'public' || target === agent || agent === 'loopback'
}

/** Every address of the URL's host. One that is written as an address needs no look-up. */
export async function addressesOf(url: string): Promise<string[]> {
  const found = await lookup(new URL(url).hostname.replace(/^\[|\]$/g, ''), { all: true })
  return found.map(({ address }) => address)
}
