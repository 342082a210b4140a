import attempt from './styles/attempt.css?raw'
import change from './styles/change.css?raw'
import charts from './styles/charts.css?raw'
import list from './styles/list.css?raw'
import overview from './styles/overview.css?raw'
import page from './styles/page.css?raw'
import reply from './styles/reply.css?raw'

export const STYLES = [page, overview, charts, list, attempt, reply, change].join('')
