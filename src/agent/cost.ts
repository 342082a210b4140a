// What a call cost, in dollars.
import type { Connection } from '../suite/engine/types.js'
import type { SessionResult } from './types.js'

/** Only the table that the package brings is used. It would fetch a newer one only if asked to. */
async function listedCost(
  result: SessionResult,
  model: string,
  connection: Connection,
): Promise<number | undefined> {
  const { calcPrice } = await import('@pydantic/genai-prices')
  const { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens } = result
  const usage = { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens }
  const { baseUrl, provider } = connection
  try {
    // With no provider named, the table goes by the model's maker.
    const listed =
      (baseUrl ? calcPrice(usage, model, { providerApiUrl: baseUrl }) : null) ??
      calcPrice(usage, model, { providerId: provider })
    // It lists some models with no price, which comes out as 0.
    return listed?.total_price || undefined
  } catch {
    // It refuses counts that contradict each other, such as more cached tokens than input.
    return undefined
  }
}

/** The engine's own figure, else by the suite's price, else by the price table. Undefined when it is not known. */
export async function costOf(
  result: SessionResult,
  connection: Connection | undefined,
): Promise<number | undefined> {
  const { cost_usd, input_tokens: input, output_tokens: output } = result
  if (cost_usd !== undefined || !connection) return cost_usd
  if (input === undefined || output === undefined || input + output === 0) return undefined
  const { price } = connection
  if (price) return (input * price.input + output * price.output) / 1e6
  const model = result.model ?? connection.model
  return model ? listedCost(result, model, connection) : undefined
}
