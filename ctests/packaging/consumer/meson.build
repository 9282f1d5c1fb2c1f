project('consumer', 'c')

executable(
  'consumer',
  'consumer.c',
  dependencies: [dependency('libibmad', version: '>=5.5'), dependency('libibcommon')],
)
