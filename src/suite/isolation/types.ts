import type { Located, Place, Problem } from '../../system/place.js'
import type { Program } from '../engine/reach.js'

/** The part of this machine that belongs to a suite, by real paths. */
export interface Bounds {
  /** The project and the skill, but never a folder that holds the user's home. */
  roots: string[]
  /** The eval file's folder, unless it is the skill's or the project's own. */
  suiteFolder?: string
}

interface Confinement {
  at?: Place
  /** The user chose it with `--environment`, so the suite is not trusted. */
  imposed: boolean
  /** Why it cannot be provided, for a suite that loads all the same. */
  refusal?: Problem
  bounds: Bounds
  /** The files that hold the suite's answers. */
  checks: string[]
  /** Where runs are stored. */
  results: string[]
  /** The judge scripts. A command that runs one may see the suite's folder. */
  scripts: string[]
  /** The CLIs. Each is given its `keys`, so that a judge's reach no other command. */
  programs: (Program & { keys: Record<string, string> })[]
}

export interface SandboxIsolation extends Confinement {
  type: 'sandbox'
  hosts: string[]
  /** The paths in the commands of engines that the user chose. They can be read wherever they are. */
  usersFiles: string[]
}

export interface Container extends Confinement {
  image: string
  entrypoint?: string[]
  mount: string
  /** Any host can be reached when there is no list. */
  hosts?: string[]
}

export interface DockerIsolation extends Container {
  type: 'docker'
}

export interface OpenSandboxIsolation extends Container {
  type: 'opensandbox'
  baseUrl: string
  extensions: Record<string, string>
  metadata: Record<string, string>
  usesServerProxy: boolean
  /** With no `lifetime`, a sandbox lives as long as its attempt needs it. */
  seconds: { ready: number; lifetime?: number; request: number }
}

export type Isolation = SandboxIsolation | DockerIsolation | OpenSandboxIsolation

/** What the suite's `environment` block comes to. */
export interface SuiteEnvironment {
  /** What steps, agents and scripts start from: the user's variables or those let in, then `environment.env`. */
  env: Record<string, string>
  /** `environment.env` alone. */
  declaredEnv: Record<string, string>
  /** These are for what stays outside an isolated environment, such as a model's client. Without one, it is `env`. */
  hostEnv: Record<string, string>
  /** It is absent when commands run on this machine, unconfined. */
  isolation?: Isolation
  /** Commands do not get the user's own home. */
  hasOwnHome: boolean
  /** A CLI may read the skills, settings and instructions in its home, because the suite says so. */
  sharesUserSettings: boolean
  setupSteps: Located<string>[]
}
