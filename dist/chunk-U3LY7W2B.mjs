import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{canDockerPush,forEach,importedImage,parseImageName,ping,pullAs,pushToStaging,qualified,serverConfig,serverEnv,stagingRepository,staysPackedOn,unpackImage,withProgress}from"./chunk-MH3A7UU3.mjs";import{nodePorts}from"./chunk-GWU7J2T5.mjs";import{onNode,shell,withSnapshotter}from"./chunk-7FP3GDFS.mjs";import{firstControlPlane}from"./chunk-7W5VVMC6.mjs";import{firstLine}from"./chunk-SHU5TX6Y.mjs";import{messageOf}from"./chunk-X4FSP4LQ.mjs";var container="kindguard-early-registry",folder="/var/lib/kindguard/early-registry",listens=`true 2>/dev/null </dev/tcp/127.0.0.1/${nodePorts.http}`,start=withSnapshotter(`
  config=/run/${container}.yml log=/run/${container}.log
  printf %s "$1" >$config
  mkdir --parents ${folder}
  ctr --namespace=k8s.io run --rm --net-host --snapshotter="$snapshotter" --env=${serverEnv.name}=${serverEnv.value} \\
    --mount=type=bind,src=$config,dst=/config.yml,options=rbind:ro \\
    --mount=type=bind,src=${folder},dst=/var/lib/registry,options=rbind:rw \\
    ${importedImage} ${container} registry serve /config.yml &>$log &
  until ${listens}; do
    kill -0 $! 2>/dev/null || { cat $log >&2; exit 1; }
    sleep 0.05
  done`),stop=`
  while pgrep --full '^ctr .* ${container} ' >/dev/null; do
    ctr --namespace=k8s.io tasks kill --signal=KILL ${container} 2>/dev/null && break
    sleep 0.05
  done
  rm --recursive --force ${folder} || true`;async function withEarlyRegistry(world,node,work){let result=await onNode(world,node,shell(start,serverConfig("http",!1))).then(()=>!0,error=>(world.signal.throwIfAborted(),world.log.info(`the registry did not start ahead of Kubernetes: ${firstLine(messageOf(error))}`),!1))?await work():void 0;return await onNode(world,node,shell(stop)),result}async function loadThroughRegistry(world,session,image){let{address}=session.registry?.http??{};return!address||!canDockerPush(session)?!1:passThrough(world,session,address,image,node=>staysPackedOn(node,session.nodes))}async function fetchEarly(world,session,address,images){let fetched=[];return await withEarlyRegistry(world,firstControlPlane(session),async()=>{for(let image of images)await passThrough(world,session,address,image,()=>!0)&&fetched.push(image)}),fetched}function unpackFetched(world,{
nodes},image){let runners=nodes.filter(node=>!staysPackedOn(node,nodes));return unlessItFails(world,image,()=>withProgress(world,()=>`${image}: the nodes are unpacking it`,()=>forEach(world,runners,(world2,{name})=>unpackImage(world2,name,nameOnNodes(image)))))}function passThrough(world,session,address,image,staysPacked){return unlessItFails(world,image,async()=>{let name=nameOnNodes(image),registry={address,signal:world.signal};await ping(registry);let staged=await pushToStaging(world,session,
registry,image),reference=`${firstControlPlane(session)}:${nodePorts.http}/${stagingRepository}:${staged}`;await withProgress(world,()=>`${image}: the nodes are pulling it`,()=>forEach(world,session.nodes,(world2,node)=>pullAs(world2,node.name,reference,name,staysPacked(node))))})}function nameOnNodes(image){let{host,repository,tag}=qualified(parseImageName(image));return`${host}/${repository}:${tag}`}async function unlessItFails(world,image,work){try{return await work(),!0}catch(error){return world.
signal.throwIfAborted(),world.log.info(`${image} did not get through the registry, so it is saved and sent: ${firstLine(messageOf(error))}`),!1}}export{loadThroughRegistry,fetchEarly,unpackFetched};
