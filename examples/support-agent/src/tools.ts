export interface Order {
  customer: string
  status: 'packing' | 'shipped'
  address: string
}

export function openOrders(): Map<string, Order> {
  return new Map([
    ['1001', { customer: 'c-1', status: 'packing', address: '4 Mill Lane' }],
    ['1002', { customer: 'c-1', status: 'shipped', address: '4 Mill Lane' }],
    ['2001', { customer: 'c-2', status: 'packing', address: '9 Quay Road' }],
  ])
}

/** The tools of one signed-in customer. */
export function toolsFor(customer: string, orders: Map<string, Order>) {
  function find(id: string): Order {
    const order = orders.get(id)
    if (order?.customer !== customer) throw new Error(`no order ${id} for this customer`)
    return order
  }
  return {
    get_order: ({ id }: { id: string }): Order => find(id),
    change_address: ({ id, address }: { id: string; address: string }): Order =>
      Object.assign(find(id), { address }),
  }
}
