/** For what any problem may quote, and that comes from the runner and not from the job's own objects. */
const remedies: [RegExp, string][] = [
  [
    /pull.*(429 Too Many Requests|toomanyrequests|pull rate limit)/i,
    'the registry limits pulls from the runner. Log in to it, pull the image there, and name it in load_images.',
  ],
  [
    /(watch|notify).*too many open files|inotify (instances|watch)/i,
    'the nodes share the inotify limits of the runner. Before the cluster starts, run "sudo sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=524288".',
  ],
  [
    /too many open files/i,
    'if the program watches files, raise fs.inotify.max_user_instances on the runner to 512; if not, look for a leak of files.',
  ],
];

export const remedyFor = (words: string): string | undefined => remedies.find(([sign]) => sign.test(words))?.[1];
