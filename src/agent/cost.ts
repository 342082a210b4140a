// What a call cost, in dollars.
import type { ModelRequest } from '../model/event.js'
import type { Connection } from '../suite/engine/types.js'
import { sum } from '../system/collections.js'
import type { SessionResult } from './types.js'

/** Only the table that the package brings is used. It would fetch a newer one only if asked to. */
async function listedCost(
  request: ModelRequest,
  model: string,
  { baseUrl, provider }: Connection,
): Promise<number | undefined> {
  const { calcPrice } = await import('@pydantic/genai-prices')
  const { count = 1, service_tier } = request
  // Some models cost more above a number of tokens a request, which a sum must not reach by itself.
  const share = (tokens = 0): number => tokens / count
  const usage = {
    input_tokens: share(request.input_tokens),
    output_tokens: share(request.output_tokens),
    cache_read_tokens: share(request.cache_read_tokens),
    cache_write_tokens: share(request.cache_write_tokens),
  }
  const priceContext = service_tier ? { service_tier } : undefined
  try {
    // With no provider named, the table goes by the model's maker.
    const listed =
      (baseUrl ? calcPrice(usage, model, { providerApiUrl: baseUrl, priceContext }) : null) ??
      calcPrice(usage, model, { providerId: provider, priceContext })
    // It lists some models with no price, which comes out as 0.
    return listed?.total_price ? listed.total_price * count : undefined
  } catch {
    // It refuses counts that contradict each other, such as more cached tokens than input.
    return undefined
  }
}

async function costOfRequest(
  request: ModelRequest,
  model: string | undefined,
  connection: Connection,
): Promise<number | undefined> {
  const { cost_usd, input_tokens: input, output_tokens: output } = request
  if (cost_usd !== undefined || input === undefined || output === undefined) return cost_usd
  const { price } = connection
  if (price) return (input * price.input + output * price.output) / 1e6
  return model ? listedCost(request, model, connection) : undefined
}

/** Each request costs the engine's own figure, else the suite's price, else the table's. One unknown cost makes the sum unknown. */
export async function costOf(
  result: SessionResult,
  connection: Connection | undefined,
): Promise<number | undefined> {
  if (result.cost_usd !== undefined || !connection) return result.cost_usd
  const requests = (result.requests ?? [result]).filter((used) => used.input_tokens || used.output_tokens)
  const costs: (number | undefined)[] = []
  for (const request of requests)
    costs.push(await costOfRequest(request, request.model ?? result.model ?? connection.model, connection))
  return costs.length === 0 || costs.includes(undefined) ? undefined : sum(costs)
}
