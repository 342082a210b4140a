// What the bundled MCP SDK takes from its platform. Its own version carries a copy of Ajv, without the licence
// notices, to check the answers to questions that a mocked server never asks.
export { default as process } from 'node:process'

export class DefaultJsonSchemaValidator {
  getValidator(): never {
    throw new Error('a mocked MCP server validates no JSON schemas')
  }
}
