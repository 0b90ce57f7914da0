// The calls of the runtime API that rewarp lacks.
#pragma once

#include "../driver_types.h"

__REWARP_BEGIN_C

__REWARP_LACKS(cudaError_t, cudaIpcGetMemHandle, "sharing between processes")
__REWARP_LACKS(cudaError_t, cudaIpcOpenMemHandle, "sharing between processes")
__REWARP_LACKS(cudaError_t, cudaIpcCloseMemHandle, "sharing between processes")
__REWARP_LACKS(cudaError_t, cudaIpcGetEventHandle, "sharing between processes")
__REWARP_LACKS(cudaError_t, cudaIpcOpenEventHandle, "sharing between processes")
__REWARP_LACKS(cudaError_t, cudaMemPoolExportToShareableHandle, "sharing between processes")
__REWARP_LACKS(cudaError_t, cudaMemPoolImportFromShareableHandle, "sharing between processes")
__REWARP_LACKS(cudaError_t, cudaMemPoolExportPointer, "sharing between processes")
__REWARP_LACKS(cudaError_t, cudaMemPoolImportPointer, "sharing between processes")

__REWARP_LACKS(cudaError_t, cudaGraphicsGLRegisterBuffer, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaGraphicsGLRegisterImage, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaGraphicsMapResources, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaGraphicsUnmapResources, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaGraphicsUnregisterResource, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaGraphicsResourceSetMapFlags, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaGraphicsResourceGetMappedPointer, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaGraphicsSubResourceGetMappedArray, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaImportExternalMemory, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaExternalMemoryGetMappedBuffer, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaDestroyExternalMemory, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaImportExternalSemaphore, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaSignalExternalSemaphoresAsync, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaWaitExternalSemaphoresAsync, "graphics and external memory")
__REWARP_LACKS(cudaError_t, cudaDestroyExternalSemaphore, "graphics and external memory")

__REWARP_LACKS(cudaError_t, cudaLaunchCooperativeKernelMultiDevice, "a second device")
__REWARP_LACKS(cudaError_t, cudaMemcpy3DPeer, "a second device")
__REWARP_LACKS(cudaError_t, cudaMemcpy3DPeerAsync, "a second device")
__REWARP_LACKS(cudaError_t, cudaMemPoolSetAccess, "a second device")
__REWARP_LACKS(cudaError_t, cudaMemPoolGetAccess, "a second device")
__REWARP_LACKS(cudaError_t, cudaDeviceGetByPCIBusId, "a second device")
__REWARP_LACKS(cudaError_t, cudaDeviceFlushGPUDirectRDMAWrites, "a second device")

__REWARP_LACKS(cudaError_t, cudaOccupancyMaxActiveClusters, "clusters")
__REWARP_LACKS(cudaError_t, cudaOccupancyMaxPotentialClusterSize, "clusters")

__REWARP_LACKS(cudaError_t, cudaMemRangeGetAttribute, "reading hints back")
__REWARP_LACKS(cudaError_t, cudaMemRangeGetAttributes, "reading hints back")
__REWARP_LACKS(cudaError_t, cudaStreamGetAttribute, "reading hints back")
__REWARP_LACKS(cudaError_t, cudaStreamCopyAttributes, "reading hints back")

__REWARP_LACKS(cudaError_t, cudaGetDriverEntryPoint, "the driver API")
__REWARP_LACKS(cudaError_t, cudaGetFuncBySymbol, "the driver API")
__REWARP_LACKS(cudaError_t, cudaGetKernel, "the driver API")

__REWARP_END_C
