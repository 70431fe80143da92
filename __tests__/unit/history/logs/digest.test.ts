import { describe, expect, test } from '@jest/globals';
import { digestLimits, digestOf } from '../../../../src/history/logs/digest.ts';

/** A number is a pause in seconds. */
type Log = (string | number)[];

function summaryOf(log: Log, { quotesValues = false } = {}) {
  let at = 1000;
  const lines: [number, string][] = [];
  for (const item of log)
    if (typeof item === 'number') at += item * 1000;
    else for (const line of item.split('\n')) lines.push([at, line]);
  return digestOf(lines, { endedAt: at, quotesValues });
}

const times = (count: number, line: (index: number) => Log): Log =>
  Array.from({ length: count }, (_, i) => line(i)).flat();
const word = (index: number) => index.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'.charAt(Number(digit)));
const zap = (level: string, message: string, fields = '') =>
  `2026-01-05T10:02:11Z\t${level}\t${message}${fields && `\t${fields}`}`;

describe('a declared error is shown without its frame', () => {
  test.each([
    ['klog', 'E0105 10:02:11.000123       1 queue.go:41] sync failed: boom', 'sync failed: boom'],
    [
      'structured klog',
      String.raw`E0105 10:02:11.000123       1 reflector.go:205] "Failed to watch" err="pods is forbidden: User \"a\"" logger="UnhandledError" type="*v1.Pod"`,
      'Failed to watch: pods is forbidden: User "a"',
    ],
    [
      'klog with a value of several lines',
      'E0105 10:02:11.000123 1 run.go:72] "command failed" err=<\n\tbad port\n >',
      'command failed: bad port',
    ],
    [
      'zap JSON',
      `{"level":"error","ts":1.7e9,"pad":"${'x'.repeat(300)}","msg":"Reconciler error","error":"no node","stacktrace":"a\\n\\tb"}`,
      'Reconciler error: no node',
    ],
    [
      'zap console',
      zap('ERROR', 'setup\tunable to start manager', '{"error": "no config"}'),
      'unable to start manager: no config',
    ],
    [
      'a recovered panic',
      '{"level":"error","msg":"Observed a panic","panic":"index out of range"}',
      'Observed a panic: index out of range',
    ],
    ['logrus', 'time="2026-01-05T10:02:11Z" level=fatal msg="cannot load" error="bad key"', 'cannot load: bad key'],
    ['logrus at a terminal', '\x1b[31mFATA\x1b[0m[0000] cannot load the key', 'cannot load the key'],
    [
      'go-kit',
      'ts=2026-01-05T10:02:11Z caller=main.go:4 level=error err="opening storage failed"',
      'opening storage failed',
    ],
    [
      'slog',
      'time=2026-01-05T10:02:11Z level=ERROR msg="variable is empty" variable=DB_URL',
      'variable is empty variable=DB_URL',
    ],
    ["slog's default", '2026/01/05 10:02:11 ERROR cannot migrate err=locked', 'cannot migrate err=locked'],
    [
      'pino',
      '{"level":50,"time":1,"pid":1,"err":{"type":"Error","message":"no pool","stack":"Error"},"msg":"query"}',
      'query: no pool',
    ],
    [
      'logstash',
      String.raw`{"@timestamp":"x","level":"ERROR","message":"Run failed","stack_trace":"a.B: c\n\tat x\nCaused by: d.E: root\n\tat y"}`,
      'Run failed: d.E: root',
    ],
    [
      'MongoDB',
      '{"t":{"$date":"x"},"s":"F","c":"CONTROL","msg":"Error during init","attr":{"error":{"code":38,"errmsg":"no file"}}}',
      'Error during init: no file',
    ],
    [
      "Rust's tracing",
      '{"timestamp":"x","level":"ERROR","fields":{"message":"watch ended","error":"gone"}}',
      'watch ended: gone',
    ],
    [
      'Postgres',
      '2026-01-05 10:02:11.000 UTC [1] FATAL:  data directory has wrong ownership',
      'data directory has wrong ownership',
    ],
    ['psql', 'psql: error: connection to server failed', 'psql: error: connection to server failed'],
    [
      'MySQL',
      "2026-01-05T10:02:11.000000Z 0 [ERROR] [MY-000067] [Server] unknown variable 'a=1'.",
      "unknown variable 'a=1'.",
    ],
    ['nginx', '2026/01/05 10:02:11 [emerg] 1#1: unknown directive "lisen"', 'unknown directive "lisen"'],
    [
      'Apache',
      '[Mon Jan 05 10:02:11.0 2026] [core:error] [pid 1] AH00099: could not create',
      'AH00099: could not create',
    ],
    ['log4j', '10:02:11.000 [main] ERROR com.acme.App - no broker', 'no broker'],
    [
      'Spring',
      '2026-01-05T10:02:11.000Z ERROR 1 --- [app] [           main] o.s.boot.SpringApplication   : No bean',
      'No bean',
    ],
    ["Python's logging", '2026-01-05 10:02:11,000 - app.db - ERROR - no table', 'no table'],
    ['Bitnami', 'redis 10:02:11.30 ERROR ==> The variable is empty', 'The variable is empty'],
    ['.NET', 'fail: Acme.Worker[0]\n      The queue is gone', 'fail: Acme.Worker[0] The queue is gone'],
  ])('%s', (_, line, text) => {
    expect(summaryOf([line]).errors).toMatchObject([{ text, isDeclared: true, count: 1 }]);
  });
});

test.each([
  'sh: 1: migrate: not found',
  "/entrypoint.sh: line 4: can't create /data/x: Permission denied",
  'exec /app: exec format error',
  '2026/01/05 10:02:11 dial tcp 10.96.0.7:5432: connect: connection refused',
  'W0105 10:02:11.000123       1 reflector.go:569] failed to list *v1.Pod: pods is forbidden',
  'level=info msg=retrying error="no leader"',
  '1:S 05 Jan 2026 10:02:11.279 # Error condition on socket for SYNC: No route to host',
  'Setting the level to ERROR failed',
])('a failure that is not declared: %s', (line) => {
  expect(summaryOf([line]).errors).toMatchObject([{ isDeclared: false }]);
});

test.each([
  '{"level":"info","msg":"Reconciled","errors":0}',
  '{"level":"info","msg":"no failed jobs were found","error":null}',
  'level=info msg=done err=<nil>',
  'I0105 10:02:11.000123       1 main.go:4] error budget is fine',
  'W0105 10:02:11.000123       1 warnings.go:70] v1 Endpoints is deprecated',
  '[INFO] 10.244.0.5:4000 - 1 "A IN db. udp" NXDOMAIN',
  'synced 12 items, errors: 0, 0 failed',
  'finished with no errors',
  'Error handler registered',
  'Checking for missing migrations',
  'LOG_LEVEL=ERROR',
  'log level: ERROR',
  'loading /etc/app/error-pages.conf',
  '10.0.0.1 - - [05/Jan/2026:10:02:11 +0000] "GET /error HTTP/1.1" 200 5',
  '1:M 05 Jan 2026 10:02:11.279 # Server initialized',
  'Usage: 45%',
])('no error: %s', (line) => {
  expect(summaryOf([line])).toMatchObject({ errors: [], lastWords: { saysWhy: false } });
});

const options = times(80, (i) => [`  -option-${word(i)} string\n    \tFails if the value is invalid.`]);
const goStack =
  '\ngoroutine 212 [running]:\nexample.com/a/b.(*C).Step(0x0, {0x1, 0x2})\n\t/a/b.go:87 +0x1c\nmain.main()\n\t/a.go:1\ncreated by a.b in goroutine 1';
const traceback =
  'Traceback (most recent call last):\n  File "/app/a.py", line 1, in <module>\n    raise Error("x")\n    ^^^^^';

describe('the last words say why', () => {
  test.each<[string, Log, string]>([
    [
      'a flag above the usage',
      ['flag provided but not defined: -x\nUsage of /manager:', ...options],
      'flag provided but not defined: -x',
    ],
    [
      'a flag in unknown words',
      ['what is --frob?\nUsage: app\nOptions that fail are ignored', ...options],
      'what is --frob?',
    ],
    ['a flag below the usage', ['Usage of app:', ...options, 'unknown flag: --x'], 'unknown flag: --x'],
    [
      'argparse',
      ['usage: app [-h]\n           [--port PORT]\napp: error: unrecognized arguments: --x'],
      'app: error: unrecognized arguments: --x',
    ],
    [
      'a Go panic',
      [
        zap('ERROR', 'cache not found'),
        `panic: assignment to entry in nil map\n[signal SIGSEGV: code=0x1]\n${goStack}\nexit status 2`,
      ],
      'panic: assignment to entry in nil map',
    ],
    [
      'a Rust panic',
      ["thread 'main' panicked at src/main.rs:2:5:\nno port\nnote: run with `RUST_BACKTRACE=1`"],
      "thread 'main' panicked at src/main.rs:2:5: no port",
    ],
    [
      'the root of a Java exception',
      [
        'Exception in thread "main" a.BeanException: no bean\n\tat a.B.c(B.java:1)\nCaused by: a.SqlException: x\n\t... 3 more\nCaused by: java.io.FileNotFoundException: /etc/app/keystore.jks (No such file or directory)\n\tat a.B',
      ],
      'java.io.FileNotFoundException: /etc/app/keystore.jks (No such file or directory)',
    ],
    [
      'a root that is too short to stand alone',
      [
        '10:02:11.000 [main] ERROR a.App - Application run failed\n\na.BeanException: no bean\nCaused by: a.SqlException: db:5432 is out\nCaused by: java.net.ConnectException: Connection refused',
      ],
      'java.net.ConnectException: Connection refused, which led to a.SqlException: db:5432 is out',
    ],
    [
      "Spring's report",
      [
        '***********\nAPPLICATION FAILED TO START\n***********\n\nDescription:\n\nPort 8080 was already in use.\n\nAction:\n\nStop the process.',
      ],
      'APPLICATION FAILED TO START Description: Port 8080 was already in use.',
    ],
    [
      'the causes of a Rust error',
      ['Error: no config\n\nCaused by:\n    0: reading a.toml\n    1: No such file'],
      'Error: no config 0: reading a.toml 1: No such file',
    ],
    [
      "pydantic's field",
      [traceback, 'a.ValidationError: 1 validation error for Settings\ndb_url\n  Field required'],
      'a.ValidationError: 1 validation error for Settings db_url Field required',
    ],
    ['an indented error', ['> migrate\n  Error: no such table\n      at a (b.js:1:2)'], 'Error: no such table'],
    [
      'the reason above a pointer to it',
      ['ERROR: 1 check failed\nvm.max_map_count is too low\nERROR: it did not exit normally - check the logs'],
      'vm.max_map_count is too low',
    ],
    [
      "HAProxy's first alert",
      ["[ALERT]    (1) : unknown keyword 'x'\n[ALERT]    (1) : Fatal errors found in configuration."],
      "unknown keyword 'x'",
    ],
    ['a Python traceback', [traceback, "KeyError: 'DB_URL'"], "KeyError: 'DB_URL'"],
    ['a Python exception of any name', [traceback, 'app.Unhappy: no tenants'], 'app.Unhappy: no tenants'],
    [
      "gunicorn's worker",
      [
        '[2026-01-05 10:02:11 +0000] [7] [ERROR] Exception in worker process',
        traceback,
        "KeyError: 'DB_URL'",
        '[2026-01-05 10:02:11 +0000] [7] [INFO] Worker exiting (pid: 7)',
        traceback,
        "gunicorn.errors.HaltServer: <HaltServer 'Worker failed to boot.' 3>",
        '[2026-01-05 10:02:11 +0000] [1] [ERROR] Reason: Worker failed to boot.',
      ],
      "KeyError: 'DB_URL'",
    ],
    [
      'Node',
      [
        "node:internal/modules/cjs/loader:1386\n  throw err;\n  ^\n\nError: Cannot find module 'pg'\nRequire stack:\n- /app/a.js\n    at Module._load (node:internal:1:2) {\n  code: 'MODULE_NOT_FOUND'\n}\n\nNode.js v24.1.0\nnpm error Lifecycle script `start` failed with error:\nnpm error path /app",
      ],
      "Error: Cannot find module 'pg'",
    ],
    [
      "Redis's configuration",
      [
        "*** FATAL CONFIG FILE ERROR (Redis 7.2.4) ***\nReading the configuration file, at line 3\n>>> 'slaveof 6379'\nBad directive",
      ],
      "*** FATAL CONFIG FILE ERROR (Redis 7.2.4) *** Reading the configuration file, at line 3 >>> 'slaveof 6379' Bad directive",
    ],
    [
      'an error above the shutdown',
      [
        zap('ERROR', 'problem running manager', '{"error": "lease lost"}'),
        'sigs.k8s.io/a/b.(*C[...]).Start.func2.1\n\t/go/b.go:200\nmain.main\n\t/a.go:1\nruntime.main\n\t/b.go:2',
        ...times(20, (i) => [zap('INFO', `Stopping and waiting for ${word(i)}`), 1]),
        zap('ERROR', 'watch', '{"error": "context canceled"}'),
      ],
      'problem running manager: lease lost',
    ],
    [
      'the reason above its consequences',
      [
        "0 [ERROR] [MY-1] [Server] unknown variable 'a'.\n0 [ERROR] [MY-2] [Server] The data directory is unusable.\n0 [ERROR] [MY-3] [Server] Aborting",
      ],
      "unknown variable 'a'.",
    ],
    [
      "a tool's error above its script's",
      ['ERROR:  relation "a" does not exist\nLINE 1: select\n        ^\nmigration of orders failed'],
      'ERROR: relation "a" does not exist',
    ],
    [
      'a late plain failure below a harmless error',
      ['ERROR: telemetry is unreachable\nreading the settings\ncannot open a.conf'],
      'cannot open a.conf',
    ],
  ])('%s', (_, log, text) => {
    expect(summaryOf(log).lastWords).toMatchObject({ text, saysWhy: true });
  });

  test.each<[string, Log]>([
    ['long before', ['ERROR: telemetry is unreachable', 60, 'loading']],
    ['before a long silence', ['ERROR: telemetry is unreachable', 'loading', 60]],
    ['before much work', ['ERROR: telemetry is unreachable', ...times(30, () => ['loading'])]],
  ])('and are not an error from %s', (_, log) => {
    expect(summaryOf(log).lastWords).toMatchObject({ text: 'loading', saysWhy: false });
  });
});

describe('errors', () => {
  test('fold if they differ in a time, an id, a counter or a port, and keep what was reconciled', () => {
    const line = (name: string, detail: string) =>
      zap(
        'ERROR',
        'Reconciler error',
        `{"controller": "db", "namespace": "shop", "name": "${name}", "error": "${detail}"}`,
      );
    const last = 'try 12 of web-7d9f8b6c5d-x2vqk, 0f1e2d3c-aaaa-4bbb-8ccc-0123456789ab from 10.0.0.1:50000 took 1m2.5s';
    const first = 'try 9 of web-7d9f8b6c5d-bcdfg, abcdefab-1111-4222-8333-abcdefabcdef from 10.0.0.1:41 took 20ms';
    expect(summaryOf([line('a', first), 2, line('a', first), 4, line('b', last)]).errors).toMatchObject([
      {
        text: `Reconciler error: ${last}`,
        count: 3,
        firstAt: 1000,
        at: 7000,
        lastGap: 4000,
        names: ['shop/a', 'shop/b'],
      },
    ]);
  });

  test('of two peers stay apart', () => {
    expect(summaryOf(['cannot reach 10.96.0.7:80', 'cannot reach 10.96.0.8:80']).errors).toHaveLength(2);
  });

  test('that repeat outlast a flood of others, and the digest stays small', () => {
    const flood = times(2000, (i) => [`cannot read the file of ${word(i)}`, 0.01]);
    const { errors, tail } = summaryOf(['ERROR: no lease', 5, 'ERROR: no lease', ...flood]);
    expect(errors).toHaveLength(digestLimits.errors);
    expect(tail).toHaveLength(digestLimits.tail);
    expect(errors[0]).toMatchObject({ text: 'ERROR: no lease', count: 2 });
  });
});

describe('no credential is quoted', () => {
  test('of a key that is printed line by line', () => {
    const key = '-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEIBkg\nshort\n-----END EC PRIVATE KEY-----';
    expect(summaryOf([key, 'ready']).tail.map(({ text }) => text)).toEqual(['ready']);
  });

  test("of helm-controller's, which is reduced to fixed phrases", () => {
    const log = [
      '{"level":"info","msg":"values: hunter2"}',
      '{"level":"error","msg":"x","error":"db:1234 hunter2 is invalid"}',
    ];
    const summary = summaryOf(log, { quotesValues: true });
    expect(summary.errors).toMatchObject([{ text: 'the server refused an object as invalid' }]);
    expect(JSON.stringify(summary)).not.toMatch(/hunter2|1234/);
  });
});

test('binary data and odd lines do no harm', () => {
  const odd = ['{', '{"', '{"a":"', 'a=', 'a="', '[', 'a.', ' ', '\\', 'a/', '@', 'a:', '1', 'ERROR ', '[a] ', 'a=[ '];
  const log = [...odd.map((part) => part.repeat(60_000 / part.length)), '{"level":{},"msg":[],"error":{"cause":null}}'];
  const { lastWords, tail } = summaryOf([...log, 5, 'FATAL: disk on fire', '\x01\ufffd\x02 error \ufffd']);
  expect(lastWords?.text).toBe('FATAL: disk on fire');
  expect(Math.max(...tail.map(({ text }) => text.length))).toBeLessThanOrEqual(digestLimits.text);
});

test.each([
  [
    "curl's progress meter",
    '\r  0     0    0     0    0     0      0      0 --:--:-- --:--:-- --:--:--     0curl: (6) Could not resolve host: db',
    /^curl: \(6\) Could not resolve host: db$/,
  ],
  ['a meter with units', '\r  0%  0 kB\r 12%  40 kBfetch: no such host', /^fetch: no such host$/],
  ['a figure that is no meter', 'trying\r404 not found', /^404 not found$/],
  ['a line that ends in CRLF', 'cannot open /etc/a\r', /^cannot open \/etc\/a$/],
  ["BusyBox's shell", '/app/run.sh: line 3: syntax error: unexpected end of file', /^\/app\/run.sh: line 3: syntax/],
  ['dash', '/app/run.sh: 3: Syntax error: "(" unexpected', /^\/app\/run.sh: 3: Syntax/],
  ['bash -c', 'bash: -c: line 1: syntax error: unexpected end of file', /^bash: -c: line 1: syntax/],
  [
    'a long chain',
    `Error: ${'running a step: '.repeat(400)}permission denied`,
    /^Error: running.*….*permission denied$/,
  ],
])('the last words keep what matters of %s', (_, line, words) => {
  expect(summaryOf(['starting', line]).lastWords?.text).toMatch(words);
});
