import { build } from 'vite'

// The end-to-end tests run the built package, so it must not be older than the source.
export async function setup() {
  const { NODE_ENV } = process.env
  await build({ logLevel: 'warn', build: { emptyOutDir: false } })
  process.env.NODE_ENV = NODE_ENV
}
