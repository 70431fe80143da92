import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{run,runToExit}from"./chunk-3KLYQVEQ.mjs";var sessionLabel="kindguard.session",docker=(world,args,options)=>run(world,"docker",args,options);async function listByLabel(world,listing,label,value){return(await docker(world,[...listing,"--quiet",`--filter=label=${label}=${value}`])).split(`
`).filter(Boolean)}var onNode=(world,node,command,options)=>docker(world,execArguments(node,command,options),options),onNodeToExit=(world,node,command,options)=>runToExit(world,"docker",execArguments(node,command,options),options),shell=(script,...values)=>["bash","-euc",script,"bash",...values],withSnapshotter=script=>String.raw`
  snapshotter=$(sed -n 's/^ *snapshotter = .\(.*\).$/\1/p' /etc/containerd/config.toml | head -n 1)
  [[ $snapshotter ]] || snapshotter=overlayfs
  ${script}`;function execArguments(node,command,{input}={}){return["exec",...input===void 0?[]:["--interactive"],node,...command]}export{sessionLabel,docker,listByLabel,onNode,onNodeToExit,shell,withSnapshotter};
