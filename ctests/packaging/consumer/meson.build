project('consumer', 'c')

executable(
  'consumer',
  'consumer.c',
  dependencies: [
    dependency('libibmad', version: '>=5.5'),
    dependency('libibmad-rs', version: '>=1.1'),
    dependency('libibnetdisc'),
    dependency('libibcommon'),
  ],
)
