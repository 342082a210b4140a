import { describe, test } from 'vitest'
import { testContract, testWholeSuite } from './contract.js'
import { serveOpenSandbox } from './stand-in/server.js'

describe('none', () => {
  testContract(() => ({ block: { type: 'none' } }))
})

describe('sandbox', () => {
  const setUp = () => ({ block: { type: 'sandbox' } })
  testContract(setUp)
  test('a whole suite runs', () => testWholeSuite(setUp))
})

describe('opensandbox', () => {
  async function setUp() {
    const { env, boxes } = await serveOpenSandbox()
    return { block: { type: 'opensandbox', image: 'any' }, env, containers: () => boxes.size }
  }
  testContract(setUp, { keepsInputOpen: false })
  test('a whole suite runs', () => testWholeSuite(setUp))
})
