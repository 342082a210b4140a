import { createBuilder } from 'vite'

// The end-to-end tests run the built package, so it must not be older than the source.
export async function setup() {
  const { NODE_ENV } = process.env
  await (await createBuilder({ logLevel: 'warn', build: { emptyOutDir: false } })).buildApp()
  process.env.NODE_ENV = NODE_ENV
}
