import { SaxesParser } from 'saxes'

/** Every element of a document, in order, as `{name, attributes, text}`. Throws unless it is well-formed XML. */
export function parseXml(xml) {
  const elements = []
  const open = []
  const parser = new SaxesParser()
  parser.on('opentag', ({ name, attributes }) => {
    const element = { name, attributes: { ...attributes }, text: '' }
    elements.push(element)
    open.push(element)
  })
  parser.on('text', (text) => {
    if (open.length > 0) open.at(-1).text += text
  })
  parser.on('closetag', () => open.pop())
  parser.write(xml).close()
  return { elements, named: (name) => elements.filter((element) => element.name === name) }
}
