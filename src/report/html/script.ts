// The files of browser/ as one module, since a page that is a single file has nothing to import from.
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

/** Each file follows those that it imports. They share one scope, so no two may declare the same name. */
export const SCRIPT = [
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
