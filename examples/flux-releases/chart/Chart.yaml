apiVersion: v2
name: component
description: Stands for one part of a tenant's cluster
version: 1.0.0
