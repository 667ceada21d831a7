# Used by compile.mjs, in a folder that also holds the sources. Unlike better-sqlite3's own build, this one optimizes
# lightly and leaves out the extensions that Clawgraph does not use, so it takes seconds and not minutes.
{
  'targets': [{
    'target_name': 'compiled',
    'includes': ['deps/defines.gypi'],
    'sources': ['deps/sqlite3/sqlite3.c', 'addon.cpp'],
    'include_dirs': ['deps/sqlite3', 'node-addon-api'],
    'defines': ['NDEBUG', 'NAPI_VERSION=9', 'NAPI_DISABLE_CPP_EXCEPTIONS', 'NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS'],
    'defines!': [
      'SQLITE_ENABLE_FTS3', 'SQLITE_ENABLE_FTS3_PARENTHESIS', 'SQLITE_ENABLE_FTS4', 'SQLITE_ENABLE_FTS5',
      'SQLITE_ENABLE_GEOPOLY', 'SQLITE_ENABLE_RTREE',
    ],
    'cflags': ['-w', '-fvisibility=hidden'],
    'cflags_cc': ['-std=c++20'],
    'xcode_settings': {'OTHER_CPLUSPLUSFLAGS': ['-std=c++20', '-stdlib=libc++'], 'WARNING_CFLAGS': ['-w']},
    'msvs_settings': {'VCCLCompilerTool': {'AdditionalOptions': ['/std:c++20'], 'ExceptionHandling': 1}},
    'configurations': {
      'Release': {'cflags': ['-Og'], 'cflags!': ['-O3'], 'xcode_settings': {'GCC_OPTIMIZATION_LEVEL': 'g'}},
    },
  }],
}
