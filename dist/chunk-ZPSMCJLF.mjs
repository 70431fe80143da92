import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{package_default}from"./chunk-2PYXE35R.mjs";function requireNode(){let needed=parseInt(package_default.engines.node.replace(">=",""));if(parseInt(process.versions.node)>=needed)return;let found=`${process.execPath} is ${process.version}`;process.stderr.write(`kindguard needs Node ${needed} or later, and ${found}. Put a newer node first on PATH.
`),process.exit(1)}export{requireNode};
