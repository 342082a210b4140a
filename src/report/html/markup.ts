// HTML in which every inserted value is text, unless it is itself markup made here.

import { createHash } from 'node:crypto'
import { escapeMarkup } from '../junit.js'
import address from './browser/address.js?raw'
import toolArguments from './browser/arguments.js?raw'
import attempt from './browser/attempt.js?raw'
import caseRow from './browser/case.js?raw'
import change from './browser/change.js?raw'
import dom from './browser/dom.js?raw'
import labels from './browser/labels.js?raw'
import list from './browser/list.js?raw'
import main from './browser/main.js?raw'
import notes from './browser/notes.js?raw'
import search from './browser/search.js?raw'
import side from './browser/side.js?raw'
import attemptCss from './styles/attempt.css?raw'
import changeCss from './styles/change.css?raw'
import chartsCss from './styles/charts.css?raw'
import listCss from './styles/list.css?raw'
import overviewCss from './styles/overview.css?raw'
import pageCss from './styles/page.css?raw'
import replyCss from './styles/reply.css?raw'

/**
 * A page is a single file with nothing to import from, so the files of browser/ become one module.
 * Each file follows those that it imports. They share one scope, so no two may declare the same name.
 */
const SCRIPT = [
  dom,
  address,
  notes,
  labels,
  toolArguments,
  search,
  attempt,
  side,
  change,
  caseRow,
  list,
  main,
]
  .join('\n')
  // A browser hashes the script after it has turned CRLF into LF.
  .replaceAll('\r\n', '\n')
  .replace(/^import \{[^}]*\} from '\.\/[\w-]+\.js'\n/gm, '')

const STYLES = [pageCss, overviewCss, chartsCss, listCss, attemptCss, replyCss, changeCss].join('')

export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | null | undefined | Content[]

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source
  if (Array.isArray(content)) return content.map(sourceOf).join('')
  return content || content === 0 ? escapeMarkup(String(content)) : ''
}

export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(String.raw({ raw: parts }, ...values.map(sourceOf)))
}

/** Not a tagged template: the bundler rewrites one with this closing tag to use a runtime package that we do not have. */
function scriptElement(attributes: Markup, content: string): Markup {
  return new Markup(`<script ${attributes.source}>${content}</script>`)
}

/** Data for the page's script. With no `<` in it, it cannot end its element or open a comment. Nor is `##[` a command in a CI log. */
export function dataBlock(id: string, data: unknown): Markup {
  return scriptElement(
    html`type="application/json" id="${id}"`,
    JSON.stringify(data)
      .replaceAll('<', '\\u003c')
      .replace(/#(?=(vso)?\[)/gi, '\\u0023'),
  )
}

/** The policy lets the page run its own script and fetch nothing but the pictures that lie with it. */
export function page(title: string, body: Markup): string {
  const allowed = `'sha256-${createHash('sha256').update(SCRIPT).digest('base64')}'`
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src 'self' file:; style-src 'unsafe-inline'; script-src ${allowed}">
<title>${title}</title>
<style>${new Markup(STYLES)}</style>
</head>
<body>
<main>${body}</main>
${scriptElement(html`type="module"`, SCRIPT)}
</body>
</html>
`.source
}
